"""Tell a block of output from a block of code, and find the entities in output.

These are rules and no model, since the corpus leaves out what its blocks hold.
"""

import re
from collections.abc import Iterator

from skbn.tagging._blocks import Block

_OUTPUT_LANGUAGES = {"error", "log", "logs", "output", "pytb", "stacktrace", "stderr", "traceback"}
# People put both commands and what they print under these.
_VAGUE_LANGUAGES = {"", "bash", "cmd", "console", "none", "plain", "plaintext", "posh"}
_VAGUE_LANGUAGES |= {"powershell", "sh", "shell", "terminal", "text", "txt", "zsh"}
_VOTING_LINES = 40
_VOTING_WIDTH = 200

_FRAME = r"""
      \bat\ [\w$.<>/`\[\]]{3,200}\ ?\([^()\n]{0,300}(?::\d+|Native\ Method|Unknown\ Source)\)  # JVM
    | ^[ \t]*at\ \S{1,200}\.[^\s(]{1,200}\(                      # .NET
    | ^[ \t]*at\ [^\n]{1,300}:\d+:\d+\)?\r?$                     # JavaScript
    | \bFile\ "[^"\n]{1,300}",\ line\ \d+                        # Python
    | \.rb:\d+:in\b                                              # Ruby
    | ^[ \t]*\#\d+\ +(?:0x[\da-f]+|\S{1,300}\(\d+\):|\S{1,200}\ \((?:package|dart):)  # C, PHP, Dart
    | ^[ \t]*\d+\ +\S{1,80}\ +0x[\da-f]{8}                       # Apple
"""
_FRAME_LINE = re.compile(_FRAME, re.VERBOSE)
_STACK_TRACE = re.compile(
    _FRAME + r"| Traceback\ \(most\ recent | ^goroutine\ \d+\ \[ | '\ panicked\ at\ ",
    re.VERBOSE | re.MULTILINE,
)
_OPENS_WITH_ERROR = re.compile(r"\s{0,80}(?:Uncaught )?[\w.]{0,200}(?:Error|Exception): ")
_OUTPUT_LINE = re.compile(
    r"""
      (?i:\b(?:error|exception|warning|fatal|panic|fail(?:ed|ure)?)\b[\w\ ()\[\]#-]{0,25}:(?:\s|$))
    | [a-z](?:Error|Exception|Warning)(?::\ |\]|\ was\ |\ at\ |$)
    | ^\W{0,3}(?:Error|Exception|Uncaught|Caused\ by|Cannot|Could\ not|Couldn't|Unable\ to|Failed
        |Invalid|Unexpected|Undefined|Unknown|Collecting|Downloading|Installing|Successfully)[ ]
    | \b(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|SEVERE|FAILED|FAILURE|ERR!)[\]\ :]
    | ^\W{0,2}(?:\d{2,4}[-/]\d\d[-/]\d{2,4}|\d\d-\d\d|\w{3}\ +\d\d?)?[\ T]?\d\d:\d\d:\d\d
    | ^[VDIWE]/\w
    | ^[-+|=\ ]{12,}$ | ^\|.*\|$ | ^\[1\]\ | ^Out\[\d+\]
    | (?i:\b(?:not\ found|no\ such\ file|permission\ denied|is\ not\ defined|does\ not\ exist
        |undefined\ reference|segmentation\ fault|core\ dumped|exit\ (?:code|status)|timed\ out
        |connection\ refused|internal\ server\ error|version:?\ "?v?\d+\.\d))
    """,
    re.VERBOSE,
)
_CODE_LINE = re.compile(
    r"""
      [;{}]$ | ^[)\]}] | \w\ [-+:]?=\ | ^</?[a-zA-Z?!] | ^(?://|/\*|\#\ |\#!|\#include|@\w)
    | ^(?:import|from|def|class|if|for|return|except|raise|throw|print|echo|func|let|var)\b
    | ^[\w.$>-]{1,80}\(.*[,()]$ | ^"[^"]{1,60}"\ ?: | ^[a-z-]\w{0,40}:$ | ^[\w.-]{1,80}=
    | ^(?:SELECT|FROM|WHERE|INSERT|CREATE|UPDATE|RUN|COPY)\b
    """,
    re.VERBOSE,
)
# Not inside a path, a package or a call.
_ALONE_BEFORE, _ALONE_AFTER = r"(?<![\w./\\$-])", r"(?![\w\\/(-]|\.\w)"
_ENTITY = re.compile(
    rf"""
    (?P<ERROR_NAME>
        (?<![\w.$\\])(?:[\w$]{{1,60}}(?:\.|::|\\)){{0,12}}
        (?:[A-Z][\w$]{{0,80}}(?:Error|Exception|Fault)|Exception(?!\ in\ )|(?<=\w\.)Error)
        (?![\w(]|\.[\w<])
      | \b(?:Error(?=:\ )|panic(?=:\ )|(?:Fatal|Parse|Syntax)\ error|[Ss]egmentation\ fault
        |SIG(?:SEGV|ABRT|BUS|FPE|ILL|KILL)|EXC_BAD_[A-Z]+|Errno::[A-Z]+|ERR_[A-Z_]+
        |E(?:NOENT|ACCES|PERM|PIPE|CONNREFUSED|CONNRESET|ADDRINUSE|TIMEDOUT|NOTFOUND)
        |(?:CS|TS|LNK|MSB|ORA-)\d{{4,5}}|(?<=error\ )C\d{{4}}|(?<=error\[)E\d{{4}}
        |[45]\d\d\ \(?(?:Bad\ Request|Unauthorized|Forbidden|Not\ Found|Internal\ Server\ Error
            |Bad\ Gateway|Service\ Unavailable)\)?)(?!\w)
    )
    | (?P<VERSION>
        (?:(?<=ersion[\ :=])|(?<=ersion[\ :]["'\ ])|{_ALONE_BEFORE}(?=v|\d+\.\d+\.\d))
        v?\d{{1,4}}\.\d{{1,3}}(?:\.\d{{1,3}})?(?:[-_+][\w]{{1,12}}|\.[A-Z][A-Za-z\d]{{1,8}})?
        {_ALONE_AFTER}
    )
    | (?P<OPERATING_SYSTEM>
        {_ALONE_BEFORE}
        (?:Windows|Android|iOS|Mac\ OS\ X|OS\ X|Red\ Hat|Alpine|Solaris
          |(?i:linux|ubuntu|debian|centos|fedora|macos|darwin|freebsd|win32))
        {_ALONE_AFTER}
    )
    """,
    re.VERBOSE,
)


def read_block(text: str, block: Block) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and class of a block, and then of the entities in it."""
    content = text[block.content_start : block.content_end]
    if not _is_output(content, block.language):
        yield block.start, block.end, "CODE_BLOCK"
        return
    yield block.start, block.end, "OUTPUT_BLOCK"
    line_start = block.content_start
    for line in content.splitlines(keepends=True):
        frame = _FRAME_LINE.search(line)  # a frame is all identifiers and paths
        for entity in _ENTITY.finditer(line, 0, frame.start() if frame else len(line)):
            yield line_start + entity.start(), line_start + entity.end(), str(entity.lastgroup)
        line_start += len(line)


def _is_output(content: str, language: str) -> bool:
    if language in _OUTPUT_LANGUAGES or _OPENS_WITH_ERROR.match(content):
        return True
    if _STACK_TRACE.search(content):
        return True
    lines = [line.strip() for line in content.split("\n", _VOTING_LINES)[:_VOTING_LINES]]
    n_output = n_code = 0
    for line in lines:
        if _CODE_LINE.search(line[-_VOTING_WIDTH:]):
            n_code += 1
        elif _OUTPUT_LINE.search(line[:_VOTING_WIDTH]):
            n_output += 1
    if language in _VAGUE_LANGUAGES:
        return n_output > 0 and n_output >= n_code / 2
    # The author named a programming language, so it takes more to overrule that.
    n_filled = sum(map(bool, lines))
    return n_output > n_code and n_output >= n_filled / 3
