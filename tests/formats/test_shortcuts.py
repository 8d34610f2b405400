"""Large and uniform batches take shortcuts, which must give what each line gives in a small, mixed one."""

import random

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.formats.reading import ALL_LINES, SAMPLES, parse, rows

STAMPS = ["2025-03-24T13:05:09.250Z", "2025/03/24 13:05:09.123456", "24.03.2025 13:05:09", "3/24/2025 1:05:09 PM"]
HEADS = ["gate kernel: ", "gate sshd[17]: ", "gate : ", "gate ", "kernel: ", "gate local4.info cron[1]: ", ": "]


@hypothesis_settings(derandomize=True, max_examples=120, deadline=None)
@given(st.sampled_from(STAMPS), st.integers(0, 25), st.sampled_from("0679:., -Zé"), st.booleans())
def test_a_stamp_among_others_of_its_length_is_read_as_it_is_alone(usual, place, character, comes_first):
    place %= len(usual)
    odd = usual[:place] + character + usual[place + 1 :]
    stamps = [odd, usual] if comes_first else [usual, odd]
    unlike = "2025-03-24T13:05:09.1234567+00:00"

    def read(stamps):
        parsed = parse(["@timestamp,source.ip", *(f'"{stamp}",10.0.0.1' for stamp in stamps)])
        return [row for row in parsed.events["streamer.line", "@timestamp"].rows() if row[0] <= 3]

    assert read(stamps) == read([*stamps, unlike])


@pytest.mark.parametrize("first", HEADS)
def test_a_header_is_read_alike_whatever_the_first_line_has(first):
    lines = [f"Mar  4 10:15:30 {head}{rest}" for head in HEADS for rest in ("tick", "next: tick", "a b: tick")]
    alone = [rows(parse([line]).events, "streamer.line")[0] for line in lines]
    assert rows(parse([f"Mar  4 10:15:30 {first}tick", *lines]).events, "streamer.line")[1:] == alone


@pytest.mark.parametrize("kinds", [1, 3, 12])
def test_a_large_batch_of_few_kinds_of_line_gives_what_small_ones_do(kinds):
    chance = random.Random(kinds)
    wrapped = [line for line in ALL_LINES if line.startswith(("<", "Mar "))]
    lines = chance.choices([*chance.sample(wrapped, kinds), "<13>Mar  4 10:15:30 gate café[2]: déjà vu"], k=9000)
    lines[5000] = chance.choice(wrapped)
    assert rows(parse(lines).events, "@timestamp") == rows(parse(lines, 900).events, "@timestamp")


def test_thousands_of_copies_of_a_line_each_give_what_it_gives_alone():
    for line in [*(samples[-1].line for samples in SAMPLES.values()), "Mar  4 10:15:30 gate cron[1]: tick"]:
        alone, copies = parse([line]).events, parse([line] * 1500).events
        assert rows(copies.tail(1), "@timestamp", "streamer.line") == rows(alone, "@timestamp", "streamer.line")
        assert len(copies) == 1500 * len(alone)
