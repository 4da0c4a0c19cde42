"""Settings of the `ingest` stage."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, field_validator

from phrasemill.settings.section import Mark, Name, Section

FormatName = Literal[
    "auto",
    "plain",
    "jsonl",
    "json",
    "csv",
    "tsv",
    "parquet",
    "xlsx",
    "html",
    "markdown",
    "mail",
    "subtitles",
    "mediawiki",
    "wikiextractor",
    "cirrussearch",
    "trec",
    "gigaword",
    "vertical",
    "ukwac-text",
    "bnc",
    "wet",
    "conllu",
    "penn",
    "medic",
]


class WikipediaSettings(Section):
    wiki: str = Field("simplewiki", pattern=r"^[a-z][a-z0-9_]*wik[a-z]+$", description="such as enwiki")
    date: str = Field("latest", description="latest, or a dump's date as YYYYMMDD")

    @field_validator("date", mode="before")
    @classmethod
    def _is_date(cls, value: object) -> str:
        # YAML reads 20260101 as a number and 2026-01-01 as a date.
        text = str(value).replace("-", "")
        try:
            if text == "latest" or datetime.strptime(text, "%Y%m%d").strftime("%Y%m%d") == text:
                return text
        except ValueError:
            pass
        raise ValueError("it must be latest or a date such as 20260101")


class CorpusSettings(Section):
    # This and `quarantine` call for a new release only if they change which files are read.
    sources: Annotated[list[Name], Mark.PLACE, Mark.NO_RETRAIN] = Field(
        ["catalogue:quick-start"],
        min_length=1,
        description="files, folders, globs, URLs, catalogue:wikipedia",
    )
    exclude: list[Name] = Field(
        ["readme", "readme.*", "0readme.*", "licen[cs]e", "licen[cs]e.*", "*.dtd", "*sums", "*sums.txt"],
        description="names to skip inside folders and archives, in any case",
    )
    quarantine: Annotated[dict[Name, Name], Mark.NO_RETRAIN] = Field(
        {}, description="files that retrain set aside, {name: digest}; each is read again once it changes"
    )
    format: FormatName = Field("auto", description="auto tells each file's format from its content")
    encoding: str = Field(
        "auto", description="auto reads UTF-8, UTF-16 and Windows-1252; or name one, such as cp1250"
    )
    text_column: list[Name] = Field(
        [],
        description="the text's column in tables and JSON, such as body or title+text; [] detects it",
    )
    plain_document: Literal["file", "line", "paragraph"] = Field(
        "file", description="a document of plain text is a file, a line or a paragraph"
    )
    line_breaks: Literal["auto", "keep", "join"] = Field(
        "auto",
        description="auto joins hard-wrapped lines; keep joins none; join joins all up to a blank line",
    )
    gigaword_types: list[Literal["story", "multi", "advis", "other"]] = Field(
        ["story"], min_length=1, description="any of story, multi, advis, other"
    )
    keep_private: bool = Field(
        False, description="true leaves e-mail addresses, phone and card numbers and secret links in the text"
    )
    max_words: int | None = Field(None, ge=1, description="stop at about this many words; null reads all")
    max_broken_share: float = Field(0.05, ge=0, le=1, description="fail if more of the records are broken")
    shard_words: int = Field(100_000, ge=1, description="mean words in a shard")
    wikipedia: WikipediaSettings = Field(WikipediaSettings(), description="the dump of catalogue:wikipedia")

    @field_validator("sources", "exclude", "text_column", "gigaword_types", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        items = [value] if isinstance(value, str | int) else value
        if not isinstance(items, list):
            return items
        return [str(item) if type(item) is int else item for item in items]

    @field_validator("encoding", mode="before")
    @classmethod
    def _is_encoding(cls, value: object) -> str:
        # YAML reads 1252 as a number.
        if (name := str(value)) != "auto":
            try:
                "a".encode(name)
            except (LookupError, ValueError):
                raise ValueError(
                    "it must be auto or an encoding such as utf-8, cp1250 or utf-16-le"
                ) from None
        return name
