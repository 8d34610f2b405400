"""Reads what a device says about itself: logins, commands, configuration changes, links and neighbours.

Vendors word these alike, so one vocabulary serves them all, and it also reads messages that no table lists.
"""

import polars as pl

from streamer.formats.fields import Fields, Stage, by_case
from streamer.formats.patterns import ADDRESS, choose, grab, groups, has
from streamer.frames import Read, on_distinct, values_of

_MESSAGE = pl.col("message")
_WORDS = pl.col("words")  # the code and the message in lower case, without the values that a stranger may choose

_NAME = r"""[^ '"<>\[\](),:;=]+"""
_CHOSEN = r"""(user(?:name)?)(?:[ :=]*(?:'[^']*'|"[^"]*"|<[^>]*>)|: [^\]]*\])|((?:invalid|illegal|ating) user) .*"""
USER = grab(
    _MESSAGE,
    r"""\b(?:[Uu]ser(?:name| name)?|Uname)(?: ?[:=] ?| )?['"<]([^'">]*)['">]""",
    r"\bUsername = ([^,]+), IP",
    rf"\b(?:[Uu]ser(?:name| id)?|Uname) ?[:=] ?({_NAME}|\])",
    rf"(?:\b(?:for|by|illegal|[Ii]nvalid|client|authenticating|via \w+|of) user|[\d)], user"
    rf"|^(?:\w+: )?[Uu]ser) ({_NAME})",
    rf"(?:^(?:Accepted|Failed) \S+ for|[Aa]uthentication fail\w+ for| as| by) ({_NAME}) (?:on|from)\b",
    rf"\bUser ({_NAME}) (?:IP|did)\b",
    rf"^ *({_NAME}) : .*(?:TTY|PWD)=",
    rf"^(?:start|stop|update):[^:]*:({_NAME}):",
    rf"^(?:\S+: )*Configured from \S+ by ({_NAME}),",
    r"(?:changed|added|removed|moved) by (?:\S*:)?([^ :@/]+)",
    rf"(?:\b[Uu]ser|mapping \S+ -) ({_NAME}) (?:authenticat|logged|login|[Ss]ucce|[Ff]ail|locked)",
).str.strip_chars_end("].")

# A user name may itself hold "from 192.0.2.1", so the last such phrase counts.
_CLIENT = (
    rf"^.*(?:\b(?:[Ff]rom:?|[Ss]ource:|rhost=|IP(?:v[46]| address)? ?[:=]?|Addr|host|ssh-connection|by) ?['<]?"
    rf"|\b(?:tty|vty|session) ?\d+ ?\(|\w@| on |^(?:start|stop|update):|^<)"
    rf"(?P<client>{ADDRESS})(?:(?: port |[:/ (])(?P<port>\d{{1,5}})\b)?(?:[^\w.]|\.?$|\. )"
)
_SERVER = rf"\b[Ff]rom \S+ to (?P<server>{ADDRESS})(?:[:/(](?P<server_port>\d{{1,5}})\b)?"
_WHO: list[Stage] = [
    groups(_MESSAGE, _CLIENT),
    {"user.name": USER, "source.ip": "client", "source.port": "port"},
    groups(_MESSAGE, _SERVER),
    {"destination.ip": "server", "destination.port": "server_port"},
]
_WITHOUT_COMMAND = _MESSAGE.str.replace(r"(logged command:|executed|Command: |COMMAND=|^update:[^:]*:[^:]*:).*", "$1")
_COMMAND = grab(
    _MESSAGE,
    r"(?:logged command:|executed the command:|executed cmd: ?|Command: |COMMAND=|^update:[^:]*:[^:]*:)(.+?)"
    r"(?: <cr>| \((?:SUCCESS|FAILURE|REDIRECT)\)| - sudo)? *$",
    r"(?:command|executed the|executed|cmd=) ?'(.*[^ ]) ?'",
    r'(?:CLI|command|cmd)[ :=]*"(.*)"',
)
_INTERFACE = grab(
    _MESSAGE,
    r"(?:[Ii]nterface|ifName|[Pp]ort|detected on|Vlan) ((?:[Vv]lan )?[\w/.:-]*\d)",
    r"^(?:\S+ \S+ )??([\w/.-]+):? (?:NIC )?[Ll]ink ",
)
_NEIGHBOUR = grab(
    _MESSAGE, rf"(?i:neighbou?r|nbr|peer|from|to)[ :=]+({ADDRESS})", r"[Aa]djacency (?:to|with) (\S+)", f"({ADDRESS})"
)

# The state that a change ends in is the last that it names before any reason.
_CHANGE = _WORDS.str.replace(r"(?:, neighbor down:| due to |\(event |reason[: ]).*", "")
_NEW_STATE = pl.coalesce(
    grab(_WORDS, r"^\S*(?:_|\b)(?:if_?|link_|nbr_?|adj)(down|up)"),
    grab(_CHANGE, r"(?:state to|new state:?|\bfrom \w+ to|changed to|->) (?:administratively )?([a-z2-]+)"),
    grab(_WORDS, r"\b(down|up|established|lost|err-disable|terminated)\b"),
)


def _change(subject: str, **fields: pl.Expr) -> Fields:
    state = pl.col("state")
    action = choose(
        (state.is_in(["up", "full", "established"]), f"{subject}-up"),
        (state.is_in(["down", "idle", "lost", "err-disable", "terminated", "init", "active"]), f"{subject}-down"),
    )
    named = {name.replace("_", "."): value for name, value in fields.items()}
    return Fields({"state": _NEW_STATE}, {"event.category": pl.lit("host"), "event.action": action, **named})


def _session(action: str, outcome: str | None) -> Fields:
    constants = {"event.category": "authentication", "event.action": action, "event.outcome": outcome}
    return Fields(*_WHO, {name: pl.lit(value) for name, value in constants.items()})


def _configuration(action: str, *first: Stage) -> Fields:
    return Fields(*first, *_WHO, {"event.category": pl.lit("configuration"), "event.action": pl.lit(action)})


_KINDS: list[tuple[str, str, Read]] = [
    (
        "refused command",
        r"^ *\S+ +\S+ : (?:\d+ incorrect password|user not in sudoers|command not allowed)",
        _session("login", "failure"),
    ),
    (
        "command",
        r"logged command|executed (?:the|cmd|')|privilege level: \d+ command|; command=|^\S+ update:"
        r"|^ui_(?:cmdline_read_line|junoscript_cmd|netconf_cmd)|^command ",
        _configuration("command", {"process.command_line": _COMMAND, "message": _WITHOUT_COMMAND}),
    ),
    # PAM repeats what sshd says of the same try.
    ("echo", r"pam_\w+\(\S*sshd:|^\S* ?failed none ", Fields(*_WHO)),
    (
        "failure",
        r"(?:login|logon|auth(?:entication|orization)?)[ _:]*(?:attempt |was |has )?"
        r"(?:fail|denied|rejected|incorrect|error)"
        r"|^\S* ?(?:failed (?:password|publickey|keyboard|login|authentication|su)|invalid user|bad password)"
        r"|auth[_-]?fail|ssh2?_userauth .*failed$"
        r"|credentials rejected|could not authenticate|console login failed|maximum authentication attempts",
        _session("login", "failure"),
    ),
    (
        "success",
        r"(?:login|logon|authentication)[ _:]*(?:success|succeeded|permitted)|successfully authenticated"
        r"|authenticated successfully|^\S* ?accepted \S+ for |logged in\b|^ui_login_event|^login_information|auth_pass"
        r"|auth-success|successful login|ssh2?_userauth .*succeeded$"
        r"|parent session started|webvpn session started|auth succeeded",
        _session("login", "success"),
    ),
    ("logout", r"logged out|logout|exited tty|session (?:disconnected|terminated)", _session("logout", None)),
    (
        "configuration",
        r"config_[ip]\b|configured (?:from|programmatically)|configuration (?:committed|changed)|end configuration"
        r"|^ui_(?:commit |commit_completed|cfg_audit|load_event)|(?:changed|added|removed|moved) by "
        r"|user (?:added to|deleted from) local",
        _configuration("configuration-change"),
    ),
    (
        "bgp",
        r"bgp\S*(?:adjchange|state_changed)|bgp.* (?:down|up|established)\b|^ neighbor \S+ (?:down|up)\b",
        _change("bgp", peer_address=_NEIGHBOUR),
    ),
    (
        "ospf",
        r"ospf\S*(?:adjch|nbrdown|nbrup)|ospf.*(?:neighbor|nbr).* to |^ process \d+, nbr ",
        _change("ospf", peer_address=_NEIGHBOUR, interface_name=grab(_MESSAGE, r"(?: on|\(realm \S+) ([\w/.:-]*\d)")),
    ),
    ("neighbour", r"^\S*(?:adjchange|nbrchange|nbrchg|isis_adj)", _change("neighbor", peer_address=_NEIGHBOUR)),
    (
        "link",
        r"^\S*(?:updown|link-\d-changed|if_down|if_up|link_down|link_up|err_disable)|\blink (?:is )?(?:down|up)\b"
        r"|interface \S+ changed state to ",
        _change("link", interface_name=_INTERFACE),
    ),
    ("someone", r"user|uname|ssh|[tv]ty|on console|\w@|from \d", Fields(*_WHO)),
]
_KIND = choose(*((has(_WORDS, pattern), name) for name, pattern, _ in _KINDS))
_READERS: dict[str | None, Read] = {name: read for name, _, read in _KINDS} | {None: Fields()}
_LONGEST = 2000


def read_messages(messages: pl.Series, codes: pl.Series | None = None) -> pl.DataFrame:
    """The fields of each message. A code such as `BGP-5-ADJCHANGE` helps to tell its kind."""
    fields = on_distinct(pl.DataFrame({"message": messages.str.head(_LONGEST), "code": codes}), _read)
    return fields.with_columns_seq(messages.alias("message"))


def _read(frame: pl.DataFrame) -> pl.DataFrame:
    words = pl.concat_str(pl.col("code").cast(pl.String).fill_null(""), _MESSAGE, separator=" ")
    frame = frame.with_columns_seq(words=words.str.to_lowercase().str.replace(_CHOSEN, "$1$2"))
    fields = by_case(frame, values_of(frame, _KIND), _READERS)
    category = pl.col("event.category").fill_null("host") if "event.category" in fields else pl.lit("host")
    return fields.with_columns_seq(category.alias("event.category"))
