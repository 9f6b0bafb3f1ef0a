"""What a spreadsheet shows where it has no value. It is never a blank, which can mean "for ever" or "everywhere"."""

import re

# Stands for a formula that was saved without its result.
UNCALCULATED = "#UNCALCULATED!"
# #REF!, #DIV/0!, #NAME? and #N/A in any language, a column too narrow for its figure, and LibreOffice's Err:502.
ERROR = r"\s*(?:#[^\s\d#]+(?:/0)?[!?]|#(?:N/[ABD]|N[AV]|I/T|Н/Д|GETTING_DATA)|#{3,}|Err:\d{3})\s*"
_ERROR = re.compile(ERROR, re.IGNORECASE)


def is_error(text: str) -> bool:
    return bool(_ERROR.fullmatch(text))


def error_in(text: str) -> str | None:
    """The end of a sentence that starts with the cell's text."""
    if text == UNCALCULATED:
        return "stands for a formula with no saved result. Open the workbook in a spreadsheet, and save it again"
    return "is a spreadsheet's error, not a value" if is_error(text) else None
