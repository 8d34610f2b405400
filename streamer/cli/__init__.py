"""The command line. Each command's module is imported only when it is called, which keeps `--help` instant."""

import atexit
import ctypes
import gc
import importlib
import os
import signal
import sys

import click

from streamer.errors import StreamerError

COMMANDS = {
    "demo": "Simulate a small office under attack and show the incidents.",
    "simulate": "Write simulated logs, to files or live to standard output.",
    "check": "Tell whether these logs and settings are understood.",
    "parse": "Print logs as ECS JSON, one object a line.",
    "replay": "Find the incidents in log files.",
    "evaluate": "Measure detection quality on labelled logs.",
    "explain": "Show what has been learned about a host.",
    "run": "Find incidents in Kafka topics, as a service.",
    "send": "Replay captured logs into a Kafka topic.",
    "export": "Save the service's learned state to a folder.",
    "forward": "Deliver alerts to Alertmanager, a webhook or syslog.",
    "console": "Serve the triage web page.",
    "verdict": "Record an analyst's verdict on an incident.",
    "rules": "Check rules, or list the mined ones.",
}
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # as in malloc.h


def tune_process() -> None:
    """Before NumPy and Polars are imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # no matrix here is large, and idle threads spin
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # clearing them costs more than a batch's arrays gain
    os.environ.setdefault("POLARS_MAX_THREADS", str(max((os.cpu_count() or 1) - 1, 1)))  # the engine needs a core too
    # Polars would hand memory back after every batch, and take the page faults again for the next.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:10000,muzzy_decay_ms:10000,narenas:1")
    _keep_freed_memory()
    # The libraries' objects live as long as the process, and walking them again and again takes a fifth of a short run.
    gc.set_threshold(100_000, 50, 100)
    atexit.register(gc.freeze)


def _keep_freed_memory() -> None:
    """glibc would do the same with the memory of NumPy's arrays."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_TRIM_THRESHOLD, 128 << 20)
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_ARENA_MAX, 1)


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"streamer.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        tune_process()
        try:
            return super().invoke(ctx)
        except StreamerError as error:
            click.echo(f"streamer: {error}", err=True)
            ctx.exit(error.exit_status)
        except BrokenPipeError:
            # The interpreter flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(128 + signal.SIGPIPE)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"streamer: {place}{error.strerror or error}", err=True)
            ctx.exit(1)


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="streamer")
def main() -> None:
    """Turn firewall, IDS and router logs into a few explained incidents."""
