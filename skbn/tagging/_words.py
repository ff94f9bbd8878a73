"""Cut text into sentences and words as the StackOverflowNER corpus does.

Punctuation round a word stands apart from it, and punctuation inside one (``node.js``, ``C++``,
``run(x)``) stays.
"""

import re
from collections.abc import Iterator

MAX_WORD_LENGTH = 200  # longer runs become several words, which keeps the work linear

_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_INVISIBLE = "\x00-\x08\x0e-\x1f\x7f\u200b-\u200f\u2060\ufe0f\ufeff"
_LONERS = "`\u00ab\u00bb\u2013\u2014\u201c-\u201e\u2022\u2026\u2190-\u2bff\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f\U0001f000-\U0001faff"  # noqa: E501
_UNSPACED_SCRIPTS = "\u3040-\u30ff\u3400-\u9fff"
_CHUNK = re.compile(
    rf"[^\s{_INVISIBLE}{_LONERS}{_UNSPACED_SCRIPTS}]{{1,{MAX_WORD_LENGTH}}}"
    rf"|[{_UNSPACED_SCRIPTS}]{{1,{MAX_WORD_LENGTH}}}|[{_LONERS}{_LINE_BREAKS}]"
)
_OPENERS = frozenset("([{\"'\u2018")
_CLOSERS = frozenset(".,;:!?\"'\u2019")
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_CONTRACTION = re.compile(r"(?:n['\u2019]t|['\u2019](?:s|m|d|re|ve|ll))$", re.IGNORECASE)
_LISTED_WORDS = re.compile(r"[A-Za-z][\w+#.-]*(?:,[A-Za-z][\w+#.-]*)+")
_SENTENCE_ENDS = frozenset(".!?")
_ABBREVIATIONS = frozenset({"e.g", "i.e", "eg", "ie", "vs", "cf", "p.s", "approx", "mr", "dr"})

Span = tuple[int, int]


def split_sentences(text: str) -> Iterator[list[Span]]:
    """Yield each sentence as the start and end of its words."""
    sentence: list[Span] = []
    for match in _CHUNK.finditer(text):
        chunk = match.group()
        if chunk.isalnum():
            sentence.append(match.span())
            continue
        ends_here = chunk in _LINE_BREAKS
        if not ends_here:
            start = match.start()
            words = _split_chunk(chunk)
            for word in words:
                sentence.append((start, start + len(word)))
                start += len(word)
            ends_here = _ends_sentence(words)
        if ends_here and sentence:
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _split_chunk(chunk: str) -> list[str]:
    """Split a run without spaces into words that join up to it again."""
    if _CONTRACTION.fullmatch(chunk):
        return [chunk]
    before, after = [], []
    while len(chunk) > 1 and chunk[0] in _OPENERS:
        before.append(chunk[0])
        chunk = chunk[1:]
    while len(chunk) > 1 and _ends_in_punctuation(chunk):
        length = len(chunk) - len(chunk.rstrip(".")) or 1  # an ellipsis is one word
        if length == len(chunk):
            break
        after.append(chunk[-length:])
        chunk = chunk[:-length]
    if (contraction := _CONTRACTION.search(chunk, 1)) is not None:
        after.append(contraction.group())
        chunk = chunk[: contraction.start()]
    middle = re.split("(,)", chunk) if _LISTED_WORDS.fullmatch(chunk) else [chunk]
    return before + middle + after[::-1]


def _ends_in_punctuation(chunk: str) -> bool:
    last = chunk[-1]
    if last in _BRACKETS:
        return chunk.count(last) > chunk.count(_BRACKETS[last])
    if last == '"':
        return chunk.count(last) % 2 == 1
    return last in _CLOSERS


def _ends_sentence(words: list[str]) -> bool:
    bare = [word for word in words if word not in "\"')\u2019"]
    if not bare or bare[-1] not in _SENTENCE_ENDS:
        return False
    return len(bare) == 1 or bare[-2].lower() not in _ABBREVIATIONS
