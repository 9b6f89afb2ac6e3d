"""Classes that are listed by name, and imported only when they are needed."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name


class Registry[T](Mapping[str, type[T]]):
    """From the name that files record to a class, which is given as `module:Class`. The order is kept."""

    def __init__(self, locations: dict[str, str]) -> None:
        self._locations = locations

    def __getitem__(self, name: str) -> type[T]:
        return resolve_name(self._locations[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)

    def name_of(self, kind: type[T]) -> str:
        return {location: name for name, location in self._locations.items()}[location_of(kind)]


def location_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"
