"""What a command found: its JSON as a dict, and its other forms on request."""

import html
import io
import re
from typing import TYPE_CHECKING, Any, Callable, Optional

from ._library import Error, Format

if TYPE_CHECKING:
    import pandas


def _as_typed(cell: Any) -> Any:
    """Without the apostrophe that keeps a spreadsheet from running the text."""
    return re.sub(r"^'(?= *[-+=@])", "", cell) if isinstance(cell, str) else cell


class Result(dict[str, Any]):
    """The keys of the command's JSON. It prints as its table, and a notebook shows its page."""

    def __init__(self, document: dict[str, Any], text: Callable[[Format], Optional[str]]) -> None:
        super().__init__(document)
        self._text = text

    def __repr__(self) -> str:
        return (self._text(Format.TABLE) or "").rstrip("\n")

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy cannot reach the library's memory, and a page is too large to make for each.
        texts = {form: self._text(form) for form in (Format.TABLE, Format.CSV)}
        return Result, (dict(self), texts.get)

    def _repr_html_(self) -> Optional[str]:
        page = self._text(Format.PAGE)
        # The frame keeps the page's style and scripts apart from the notebook's.
        return page and ('<iframe title="stepsim" sandbox="allow-scripts" allow="clipboard-write" '
                         'style="width: 100%; height: 760px; border: 0" '
                         f'srcdoc="{html.escape(page)}"></iframe>')

    def to_html(self) -> str:
        """The page that `out=` writes as report.html."""
        page = self._text(Format.PAGE)
        if page is None:
            raise Error("there is no page; expected a result of run, sweep or compare, "
                        "and not a copy of one")
        return page

    def to_csv(self) -> str:
        """What `--format csv` prints."""
        return self._text(Format.CSV) or ""

    def to_pandas(self, key: Optional[str] = None) -> "pandas.DataFrame":
        """The rows of the CSV: a run's layers, a sweep's layouts or a comparison's runs.

        With `key`, such as "stages" or "front", the rows of that list of the JSON.
        """
        import pandas

        lists = {name: rows for name, rows in self.items()
                 if isinstance(rows, list) and all(isinstance(row, dict) for row in rows)}
        if key in lists:
            return pandas.json_normalize(lists[key])
        if key is not None:
            raise Error(f"{key!r} is no list of rows; expected one of {', '.join(lists)}")
        # A CSV has no types, but the JSON tells that an id such as 007 is a text.
        texts = {name: str for rows in lists.values() for row in rows
                 for name, value in row.items() if isinstance(value, str)}
        # Only an empty cell is missing: "None" and "NA" may be names.
        frame = pandas.read_csv(io.StringIO(self.to_csv()), dtype={"name": str, **texts},
                                keep_default_na=False, na_values=[""], true_values=["yes"],
                                false_values=["no"], float_precision="round_trip")
        for name in frame.select_dtypes(exclude=["number", "bool"]):
            frame[name] = frame[name].map(_as_typed)
        return frame
