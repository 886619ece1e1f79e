"""Finding entries by words."""

import unicodedata

from mur_sched.model.profile import WrittenEntry


class EntrySearch:
    """Every word must occur, in any order. Case, accents and character width do not matter."""

    def __init__(self, typed: str) -> None:
        self._words = _folded(typed).split()

    def matches(self, written: WrittenEntry) -> bool:
        if not self._words:
            return True
        summary = written.entry.summary if written.entry else written.values.get("message", "")
        labels = (written.values.get(name, "") for name in ("name", "asked_for"))
        text = _folded(" ".join((written.id, summary, *labels)))
        return all(word in text for word in self._words)


def _folded(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(character for character in decomposed if not unicodedata.combining(character))
