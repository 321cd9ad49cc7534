"""Texts as shards of tokens, and tokens as text again, by Hugging Face's `tokenizers`."""
import dataclasses
import itertools
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy
import tokenizers

from .programs import InputError

_END = "<|endoftext|>"
_TOKENS_OF_A_SHARD = 100_000_000
_LETTERS_OF_A_PIECE = 1 << 16
_PIECES_AT_ONCE = 256

Text = str | os.PathLike[str]


class Tokenizer:
    """It is made from the texts of its files, by their names."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files
        self.inner = tokenizers.Tokenizer.from_str(files["tokenizer.json"])
        self.inner.no_truncation()
        self.inner.no_padding()
        end = json.loads(files.get("tokenizer_config.json", "{}")).get("eos_token") or _END
        number = self.inner.token_to_id(end["content"] if isinstance(end, dict) else end)
        self.end: list[int] = [] if number is None else [number]

    @staticmethod
    def files_of(given: Any) -> dict[str, str]:
        """Those of a folder or a tokenizer.json, or of a tokenizer of `tokenizers` or `transformers`."""
        if isinstance(given, tokenizers.Tokenizer):
            return {"tokenizer.json": given.to_str()}
        if hasattr(given, "save_pretrained"):
            with tempfile.TemporaryDirectory(prefix="burro-") as scratch:
                given.save_pretrained(scratch)
                return Tokenizer.files_of(scratch)
        path = Path(given)
        if path.is_file():
            return {"tokenizer.json": path.read_text(encoding="utf-8")}
        if not (path / "tokenizer.json").is_file():
            raise InputError(f"{path} is no tokenizer.json, and no folder with one")
        names = "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja"
        return {name: (path / name).read_text(encoding="utf-8") for name in names if (path / name).is_file()}

    def encode(self, text: str) -> list[int]:
        return list(self.inner.encode(text).ids)

    def marks(self, stops: list[str]) -> list[list[int]]:
        """The tokens that end a text."""
        return [mark for mark in [self.end, *(self.inner.encode(stop, add_special_tokens=False).ids for stop in stops)]
                if mark]

    def continuation(self, before: list[int], after: list[int], stops: list[str]) -> str:
        """A token's spaces may depend on the one before it, and a stop mark may lie within a token."""
        whole: str = self.inner.decode(before + after)
        text = whole[len(os.path.commonprefix([whole, self.inner.decode(before)])):]
        return min((text.partition(stop)[0] for stop in stops), key=len, default=text)


@dataclasses.dataclass(frozen=True)
class Corpus:
    """train() takes it as `tokens`. The net's `embed` and its last layer need `vocabulary` tokens."""

    folder: Path
    vocabulary: int
    count: int

    def __fspath__(self) -> str:
        return str(self.folder / "shard_*.npy")


def _pieces(texts: Iterable[Text]) -> Iterator[tuple[str, bool]]:
    """Cuts the texts at the ends of lines, and tells whether each piece ends its text."""
    for text in texts:
        try:
            whole = text if isinstance(text, str) else Path(text).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{os.fspath(text)} is not in UTF-8: {error}") from None
        begin = 0
        while (cut := re.compile(r"\n(?=\S)").search(whole, begin + _LETTERS_OF_A_PIECE)) is not None:
            yield whole[begin:cut.end()], False
            begin = cut.end()
        yield whole[begin:], True


def _trained(texts: Iterable[Text], vocabulary: int) -> dict[str, str]:
    """A byte-level BPE, as GPT-2's."""
    made = tokenizers.ByteLevelBPETokenizer()
    made.train_from_iterator((piece for piece, _ in _pieces(texts)), vocabulary, show_progress=False,
                             special_tokens=[_END])
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": _END}
    return {"tokenizer.json": made.to_str(), "tokenizer_config.json": json.dumps(config)}


def _shards(texts: Iterable[Text], tokenizer: Tokenizer, dtype: type) -> Iterator[Any]:
    parts: list[Any] = []
    count, pieces = 0, _pieces(texts)
    while batch := list(itertools.islice(pieces, _PIECES_AT_ONCE)):
        encodings = tokenizer.inner.encode_batch([piece for piece, _ in batch], add_special_tokens=False)
        for encoding, (_, is_last) in zip(encodings, batch):
            parts.append(numpy.array(encoding.ids + tokenizer.end * is_last, dtype))
            count += len(parts[-1])
        if count >= _TOKENS_OF_A_SHARD:
            yield numpy.concatenate(parts)
            parts, count = [], 0
    if count:
        yield numpy.concatenate(parts)


def tokenize(texts: Text | Iterable[Text], tokenizer: Any = 4096, out: str | os.PathLike[str] = "tokens") -> Corpus:
    """Writes shards and their tokenizer into `out`. A str is a text, and a Path is a file with one.

    `tokenizer` is one to use, or the size of one to train on the texts. Its token for a text's end follows each text.
    """
    all_texts = [texts] if isinstance(texts, (str, os.PathLike)) else texts
    if isinstance(tokenizer, int):
        all_texts = list(all_texts) if isinstance(all_texts, Iterator) else all_texts
    used = Tokenizer(_trained(all_texts, tokenizer) if isinstance(tokenizer, int) else Tokenizer.files_of(tokenizer))
    vocabulary = max(used.inner.get_vocab().values()) + 1
    folder = Path(out).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    old = list(folder.glob("shard_*.npy"))
    if not old and (folder / "tokenizer.json").exists():
        raise InputError(f"{folder} has a tokenizer.json that is of no shards; name another folder")
    # The old shards stay until all the new ones are written.
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        count = 0
        token_type = numpy.uint16 if vocabulary <= 1 << 16 else numpy.uint32
        for number, shard in enumerate(_shards(all_texts, used, token_type)):
            numpy.save(Path(draft, f"shard_{number:04}.npy"), shard)
            count += len(shard)
        if count == 0:
            raise InputError("there is no text")
        for name, text in used.files.items():
            Path(draft, name).write_text(text, encoding="utf-8")
        for path in old:
            path.unlink()
        for path in Path(draft).iterdir():
            path.replace(folder / path.name)
    return Corpus(folder, vocabulary, count)
