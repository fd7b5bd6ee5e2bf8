"""How logs are read."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, field_validator

LogFormat = Literal[
    "csv",
    "jsonl",
    "json",
    "parquet",
    "xlsx",
    "papercut",
    "cups",
    "windows",
    "squid",
    "chrome",
    "firefox",
    "safari",
]
LOG_COLUMNS = ("user", "url", "title", "time", "date")


class LogSettings(BaseModel):
    log_format: LogFormat | None = Field(
        None, description="The format of the logs, if not recognised."
    )
    column: tuple[str, ...] = Field(
        (),
        description="Where a table keeps the user, url, title, time or date: user=Badge, or "
        "user=1 if it has no header. time=- leaves a column out.",
    )
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, description="How to read 03/05/2024, if no date in the log settles it."
    )
    timezone: str = Field("UTC", description="The zone of times that name none: Europe/Rome.")
    encoding: str | None = Field(
        None, description="The logs' encoding, if not UTF-8, UTF-16 or Windows-1252: cp1251."
    )
    user: str | None = Field(
        None,
        min_length=1,
        max_length=256,
        description="Whose log this is, for a browser history or a table with no user column.",
    )
    cups_format: str | None = Field(
        None, max_length=1000, description="The CUPS server's PageLogFormat, if it was changed."
    )
    page_load_seconds: int = Field(
        3,
        ge=0,
        le=60,
        description="In a proxy log, a flurry of requests this soon after a page is part of it. "
        "0 keeps them.",
    )

    @field_validator("column")
    @classmethod
    def _names_columns(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        for pair in pairs:
            column, _, header = pair.partition("=")
            if column.strip().lower() not in LOG_COLUMNS or not header.strip():
                raise ValueError(
                    f"write it as NAME=HEADER, where NAME is one of {', '.join(LOG_COLUMNS)}"
                )
        return pairs

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        if name.upper() == "UTC":
            return "UTC"
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("use the name of a time zone, such as Europe/Rome or UTC") from None
        return name

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                b"\0\0\0\0".decode(name, "replace")
        except (LookupError, ValueError):
            raise ValueError("use the name of an encoding, such as cp1251 or shift_jis") from None
        return name
