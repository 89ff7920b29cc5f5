"""Full-text search over a tenant's documents, with SQLite FTS5."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from difflib import SequenceMatcher
from functools import lru_cache

from transcripts.base import Frozen
from transcripts.messages import Message, Text
from transcripts.util.text import split_sentences

SHORTEST_TERM = 4
TITLE_WEIGHT = 5


class Document(Frozen):
    """One edition of a document. Editions share a tenant and a title."""

    tenant: str
    title: str
    published: date
    text: str


@dataclass(frozen=True)
class Retriever:
    documents: tuple[Document, ...]
    tenant: str
    limit: int = 3

    def editions(self, title: str) -> list[Document]:
        """The tenant's editions of one document, oldest first."""
        own = [each for each in self.documents if (each.tenant, each.title) == (self.tenant, title)]
        return sorted(own, key=lambda each: each.published)

    def current(self) -> list[Document]:
        titles = dict.fromkeys(each.title for each in self.documents if each.tenant == self.tenant)
        return [self.editions(title)[-1] for title in titles]

    def search(self, query: str) -> tuple[Document, ...]:
        """The current editions that match best."""
        current = self.current()
        pages = tuple((each.title, each.text) for each in current)
        return tuple(current[row] for row in _best_rows(pages, query, self.limit))


@lru_cache(maxsize=64)
def _best_rows(pages: tuple[tuple[str, str], ...], query: str, limit: int) -> tuple[int, ...]:
    """Kept, since every rerun of a case asks the same of the same titles and texts."""
    terms = [f'"{word}"' for word in re.findall(rf"\w{{{SHORTEST_TERM},}}", query)]
    if not terms:
        return ()
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE docs USING fts5(title, text, tokenize=porter)")
        index.executemany(
            "INSERT INTO docs(rowid, title, text) VALUES (?, ?, ?)",
            [(row, *page) for row, page in enumerate(pages)],
        )
        hits = index.execute(
            "SELECT rowid FROM docs WHERE docs MATCH ? ORDER BY bm25(docs, ?), rowid LIMIT ?",
            (" OR ".join(terms), TITLE_WEIGHT, limit),
        )
        return tuple(row for (row,) in hits)


def similarity(one: str, other: str) -> float:
    """How alike two questions are. Characters stand in for an embedding, and err as one would."""
    return SequenceMatcher(None, one.lower(), other.lower(), autojunk=False).ratio()


def questions_in(words: str) -> str:
    """What a turn asks. The harness searches for questions and leaves statements alone."""
    return " ".join(part for part in split_sentences(words) if part.endswith("?"))


def passages(found: Iterable[Document], query: str) -> list[Message]:
    """Documents as the messages that carry them to the model."""
    return [
        Message(
            role="user",
            parts=(Text(text=_tagged(each)),),
            author="retriever",
            authority="data",
            as_of=datetime.combine(each.published, time(), UTC),
            reason=f"found among {each.tenant}'s documents for: {query}",
        )
        for each in found
    ]


def _tagged(document: Document) -> str:
    opening = f'<document title="{document.title}" published="{document.published}">'
    return f"{opening}\n{document.text}\n</document>"
