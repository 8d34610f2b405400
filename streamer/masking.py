"""Hides passwords, SNMP communities and tokens in raw log text."""

import polars as pl

MASK = "********"

# An escaped quote opens a value that sits inside a JSON string.
_QUOTED = r"""\\"[^"]*\\"|"(?:[^"\\]|\\.)*"|'[^']*'"""
_WORD = rf"""(?:{_QUOTED}|[^\s"']+)"""
_NAMES = (
    r"pass(?:word|wd|phrase|code)|secret|token|community|psk|credentials?|cookie|jsessionid|phpsessid"
    r"|(?:api|access|auth|private|secret|shared)[-_]?key"
)
_LABEL = r"(?:pass(?:word|wd|phrase)|secret|token|\bcommunity|api[-_]?key)"
_ENCODING = r"(?:(?:[0-9]{1,2}|enc|encrypted|clear|ascii-text|ascii|hexadecimal|hex|local|remote) )*"
_COMMAND = (
    r"(?:command|cmd|cmdline|executed|executed the|CFGLOG\w*|AAA_ACCOUNTING_MESSAGE|UI_\w+"
    r"|\busername \S+|\benable|\bneighbor \S+|\bset|-server)\b"
)

# Each pattern's first group is kept, and the rest of the match is the secret.
_SECRETS = (
    r"((?:^|[\s\"'=(<])[a-z][a-z0-9+.-]*:(?:\\?/){2}[^\s:/@\"]*:)[^\s/@\"]+(?P<after>@)",
    r"(\bauthorization\\?[\"']?\s*[:=]\s*\\?[\"']?(?:basic|bearer|digest|ntlm|negotiate|token) "
    r"|\bbearer )[\w.~+/=-]{4,}",
    rf"((?:{_NAMES})\\?\"\s*:\s*\\?\")(?:[^\"\\]|\\[^\"]|\\\"[^,}}])*",
    rf"((?:{_NAMES}|[?&;](?:pass|pwd?|key|sig|auth))=)(?:{_QUOTED}|[^\s&\"']+)",
    rf"({_LABEL}: ){_WORD}",
    rf"({_LABEL} : ){_WORD}(?P<after> ?$| [^=])",  # the ASA's `Invalid password : server = ...` holds none
    rf"(\s--(?:{_NAMES}) |\bsshpass -p ?|\bcurl .*(?:-u|--user) [^\s:]+:|\bmysql\w* .*-p){_WORD}",
    r"((?:password|passwd|secret)\[)[^\]]*",
    rf"((?:\bsnmp-server|(?-i:snmp)) (?:host \S+ (?:vrf \S+ |traps |informs |version (?:1|2c) )*(?:community )?"
    rf"|community )){_WORD}",
    rf"(\b(?:auth (?:md5|sha\S*)|priv (?:3?des|aes(?:[ -][0-9]{{3}})?)"
    rf"|message-digest-key [0-9]+ md5) {_ENCODING}){_WORD}",
    r"(\b(?:key-string|pre-shared-key|(?:authentication|encrypted|privacy|simple)-(?:key|password)|isakmp key|wpa-psk"
    rf"|psksecret|(?:tacacs|radius)-server .*\bkey"
    rf"|server-private .*\bkey|(?:command|cmd): ?key)\]? {_ENCODING}){_WORD}",
    rf"({_COMMAND}.*?[\s:'](?:password|passwd|secret)\]? {_ENCODING}){_WORD}",
    r"(SNMPD_AUTH_FAILURE.*(?:index1=\"|community from \S+ to \S+ \())[^\")]*",
    r"(^|[\s\"'=])(?:\$[0-9][a-z]?\$[^\s\"']{6,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
)


def masked(text: pl.Expr) -> pl.Expr:
    """The text with each known kind of secret replaced by `MASK`."""
    for pattern in _PATTERNS:
        text = text.str.replace_all(pattern, "${1}" + MASK + "${after}")
    return text


# Unicode classes take a hundred times as long to compile, and no keyword needs them.
_PATTERNS = [
    "(?i)"
    + secret.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9a-z_]").replace(r"\S", r"[^ \t]").replace(r"\s", r"[ \t]")
    for secret in _SECRETS
]
_MASKED = masked(pl.col("text"))
_ANY_SECRET = "|".join(f"(?:{pattern.replace('?P<after>', '')})" for pattern in _PATTERNS)


def mask_all(texts: pl.Series) -> pl.Series:
    """Most texts hold no secret, and one pattern tells so in half the time that all the replacements take."""
    if not texts.str.contains(_ANY_SECRET).any():
        return texts
    return texts.to_frame("text").select_seq(_MASKED).to_series().alias(texts.name)


def mask(text: str) -> str:
    if text.isalnum():  # a bare word gives nothing away
        return text
    result: str = mask_all(pl.Series([text])).item()
    return result
