"""Arrays and dictionaries that cannot be changed: kernels trust what was checked when an object was made."""

from typing import Any, NoReturn, TypeVar

from numpy.typing import NDArray

_Array = TypeVar("_Array", bound=NDArray[Any])
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


class ReadOnlyDict(dict[_Key, _Value]):
    """Unlike a mapping proxy, it can be pickled."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("this is read-only: make a changed copy of its owner with dataclasses.replace")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)
