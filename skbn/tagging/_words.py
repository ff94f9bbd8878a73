"""Cut text into sentences and words as the StackOverflowNER corpus does.

Punctuation around a word stands apart from it, and punctuation inside one (``node.js``, ``C++``,
``run(x)``) stays. Unlike the corpus, we also cut ``Java/Android`` and ``it fails.The log``.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import cast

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

_MISSING_SPACE = re.compile(
    r"(?<=[\w)][.?!])(?=(?:I|The|This|That|These|There|Here|It|Its|My|We|But|And|So|Now|If|In|For"
    r"|After|Also|However|How|What|When|Why|Which|Is|Can|Could|Does|Any|Please|Thanks?|Below)"
    r"(?:['\u2019]\w+|,)?$)"
)
_ALTERNATIVE = r"(?:[A-Za-z][A-Za-z\d+#-]*|(?i:(?:asp|vb|ado)?\.net)|[A-Z]\w+\.(?i:js))"
_ALTERNATIVES = re.compile(rf"{_ALTERNATIVE}(?:/{_ALTERNATIVE}){{1,4}}")
_HAS_ITS_OWN_SLASH = re.compile(
    r"(?i:./.|tcp/ip|udp/ip|ci/cd|pl/(?:pg)?sql|pl/i|gnu/linux|z/os|s/mime|pub/sub|and/or)"
    r"|(?:application|audio|font|image|message|multipart|text|video)/.*"  # media types
    r"|(?:origin|upstream|feature|refs)/.*"  # branches
    r"|(?:.*/)?(?:api|app|assets|bin|build|config|dist|docs?|etc|home|lib|main|opt|path|public|res"
    r"|resources|src|static|target|tests?|tmp|usr|var|vendor|www|v\d)/.*"  # folders
)
# A run of backticks, and all on its line up to the next run of the same length.
_INLINE_CODE = re.compile(r"(?<!`)(`{1,8})(?!`)(.+?)(?<!`)\1(?!`)")

Span = tuple[int, int]


def split_sentences(text: str, start: int, end: int, keep_marks: bool) -> Iterator[list[Span]]:
    """Yield each sentence of ``text[start:end]`` as the start and end of its words.

    Inline code never ends a sentence. With ``keep_marks`` a backtick stands on each side of it.
    """
    return _group(_words_around_code(text, start, end, keep_marks))


def split_sentences_as_first_released(text: str) -> Iterator[list[Span]]:
    """The words that pipelines saved in format 1 were fitted on: no marks, and fewer cuts."""
    return _group(_words(text, 0, len(text), cut_joined_words=False))


def has_inline_code(text: str) -> bool:
    return _INLINE_CODE.search(text) is not None


def _group(words: Iterator[Span | None]) -> Iterator[list[Span]]:
    for is_word, sentence in groupby(words, key=bool):
        if is_word:
            yield cast(list[Span], list(sentence))


def _words_around_code(text: str, start: int, end: int, keep_marks: bool) -> Iterator[Span | None]:
    for code in _INLINE_CODE.finditer(text, start, end):
        yield from _words(text, start, code.start(), cut_joined_words=True)
        if keep_marks:
            yield code.start(), code.start() + 1
        yield from filter(None, _words(text, *code.span(2), cut_joined_words=False))
        if keep_marks:
            yield code.end() - 1, code.end()
        start = code.end()
    yield from _words(text, start, end, cut_joined_words=True)


def _words(text: str, start: int, end: int, cut_joined_words: bool) -> Iterator[Span | None]:
    """Yield the words, and None where a sentence ends."""
    for match in _CHUNK.finditer(text, start, end):
        chunk = match.group()
        if chunk.isalnum():
            yield match.span()
        elif chunk in _LINE_BREAKS:
            yield None
        else:
            position = match.start()
            for words in _cut_chunk(chunk, cut_joined_words):
                for word in words:
                    yield position, position + len(word)
                    position += len(word)
                if _ends_sentence(words):
                    yield None


def _cut_chunk(chunk: str, cut_joined_words: bool) -> list[list[str]]:
    """Return a run's words: one list, or two where the space after a sentence is missing."""
    if not cut_joined_words:
        return [_split_chunk(chunk)]
    return [
        [part for word in _split_chunk(run) for part in _split_alternatives(word)]
        for run in _MISSING_SPACE.split(chunk)
    ]


def _split_alternatives(word: str) -> list[str]:
    """Split ``Java/Android``, but not ``TCP/IP`` or a path."""
    if "/" in word and _ALTERNATIVES.fullmatch(word) and not _HAS_ITS_OWN_SLASH.fullmatch(word):
        return re.split("(/)", word)
    return [word]


def _split_chunk(chunk: str) -> list[str]:
    """Split a run without spaces into words that join up to it again."""
    if _CONTRACTION.fullmatch(chunk):
        return [chunk]
    before, after = [], []
    while len(chunk) > 1 and chunk[0] in _OPENERS:
        before.append(chunk[0])
        chunk = chunk[1:]
    while len(chunk) > 1 and _ends_in_punctuation(chunk):
        n_final_dots = len(chunk) - len(chunk.rstrip("."))
        length = max(n_final_dots, 1)  # an ellipsis is one word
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
