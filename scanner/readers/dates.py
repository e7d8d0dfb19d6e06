"""Dates as spreadsheets write them. Nothing is guessed."""

import calendar
import re
from contextlib import suppress
from datetime import date

from scanner.errors import InputError

_TIME = re.compile(r"[T\s]+\d{1,2}:\d\d.*$")
_PARTS = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)", re.IGNORECASE)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = re.compile(r"\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b", re.IGNORECASE)
_WRITE_IT = "Write it as year-month-day, like 1980-02-13."


def parse_date(text: str, day_first: bool | None = None) -> date:
    """`day_first` settles 01/02/1980, which is otherwise refused."""
    found = _PARTS.findall(_WEEKDAYS.sub("", _TIME.sub("", text)))
    parts = [digits or word.lower() for digits, word in found if word not in ("年", "月", "日")]
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) == 3 and all(len(part) <= 2 or part.isalpha() for part in parts):
        raise InputError(f"The date '{text}' does not give its century.", _WRITE_IT)
    readings = set()
    for year, month, day in _orders(parts, day_first) if len(parts) == 3 else ():
        with suppress(ValueError, OverflowError):
            readings.add(date(int(year), _month(month), int(day)))
    if not readings:
        order = {None: "", True: " with the day first", False: " with the month first"}[day_first]
        raise InputError(f"'{text}' is not a date{order}.", _WRITE_IT)
    if len(readings) > 1:
        either = " or ".join(f"{d.day} {calendar.month_name[d.month]}" for d in sorted(readings))
        raise InputError(
            f"The date '{text}' is ambiguous: {either}.",
            "Write dates as year-month-day, or say which comes first (--day-first, --month-first).",
        )
    return readings.pop()


def _orders(parts: list[str], day_first: bool | None) -> list[tuple[str, str, str]]:
    first, second, third = parts
    if len(first) == 4 and first.isdecimal():
        return [(first, second, third)]
    if len(third) != 4:
        return []
    orders = {True: (third, second, first), False: (third, first, second)}
    open_to_both = day_first is None or not (first + second).isdecimal()
    return list(orders.values()) if open_to_both else [orders[bool(day_first)]]


def _month(part: str) -> int:
    for number, name in enumerate(_MONTHS.split(), 1):
        if len(part) >= 3 and name.startswith(part):
            return number
    return int(part)
