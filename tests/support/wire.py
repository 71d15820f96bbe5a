"""Reads and writes protobuf by its numbers alone, with none of kubetape's tables."""

MAGIC = b"k8s\0"
Value = int | bytes
Message = list[tuple[int, Value]]


def take_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        if at >= len(data):
            raise ValueError("a number is cut short")
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def parse(data: bytes) -> Message:
    """Raises ValueError unless the bytes are a message."""
    message: Message = []
    at = 0
    while at < len(data):
        tag, at = take_varint(data, at)
        number, kind = tag >> 3, tag & 7
        if not number or kind > 2:
            raise ValueError("this is no tag")
        size, at = (8, at) if kind == 1 else take_varint(data, at)
        if kind and at + size > len(data):
            raise ValueError("a field is cut short")
        message.append((number, data[at : at + size] if kind else size))
        at += size if kind else 0
    return message


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, value: Value) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def inner(data: bytes, *path: int) -> bytes:
    """The bytes at a path of field numbers."""
    for number in path:
        [found] = [value for own, value in parse(data) if own == number]
        assert isinstance(found, bytes)
        data = found
    return data


def with_field(data: bytes, path: list[int], added: bytes) -> bytes:
    """The message with `added` at the end of the one at that path."""
    if not path:
        return data + added
    others = b"".join(field(*item) for item in parse(data) if item[0] != path[0])
    return others + field(path[0], with_field(inner(data, path[0]), path[1:], added))


def content_of(body: bytes) -> bytes:
    """The object in a whole body."""
    return inner(body.removeprefix(MAGIC), 2)


def is_blank(value: Value) -> bool:
    try:
        return not value if isinstance(value, int) else all(is_blank(v) for _, v in parse(value))
    except ValueError:
        return False


def differences(theirs: Value, ours: Value, path: str = "") -> list[str]:
    """Where two values mean different things. Order and fields that are not set do not count."""
    if theirs == ours:
        return []
    if isinstance(theirs, int) or isinstance(ours, int):
        return [path]
    try:
        sides = [[item for item in parse(side) if not is_blank(item[1])] for side in (theirs, ours)]
    except ValueError:
        return [] if theirs.split() == ours.split() else [path]
    found = []
    for number in {number for side in sides for number, _ in side}:
        left, right = ([value for own, value in side if own == number] for side in sides)
        if len(left) != len(right):
            found.append(f"{path}.{number}")
        for pair in zip(left, right, strict=False):
            found += differences(*pair, f"{path}.{number}")
    return found
