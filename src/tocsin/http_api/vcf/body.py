"""A request's JSON, as `tocsin.vcf` reads it."""

from dataclasses import dataclass
from typing import Any

from tocsin.domain.errors import Invalid


@dataclass(frozen=True)
class Part:
    raw: Any
    path: str = ""

    def problem(self, cause: object) -> Invalid:
        return Invalid(f"{self.path or 'the body'}: {cause}")

    def entries(self) -> dict[str, "Part"]:
        prefix = self.path and f"{self.path}."
        return {key: Part(item, prefix + key[:80]) for key, item in self.data().items()}

    def find(self, *names: str) -> "Part | None":
        part = self
        for name in names:
            if (raw := part.data().get(name)) is None:
                return None
            part = Part(raw, f"{part.path}.{name}".removeprefix("."))
        return part

    def need(self, *names: str) -> "Part":
        if found := self.find(*names):
            return found
        raise self.problem(f"{'.'.join(names)} is missing")

    def text(self) -> str:
        if not isinstance(self.raw, str) or self.raw.encode(errors="replace").decode() != self.raw:
            raise self.problem("this must be a string of valid Unicode")
        return self.raw

    def integer(self) -> int:
        if type(self.raw) not in (int, float) or abs(self.raw) >= 2**31 or self.raw % 1:
            raise self.problem("this must be a whole number below 2^31")
        return int(self.raw)

    def data(self) -> dict[str, Any]:
        if not isinstance(self.raw, dict):
            raise self.problem("this must be an object")
        return self.raw
