"""The API's messages and stub, made from the compiled form of proto/.

Generated Python ties a package to a range of protobuf versions, while every version reads a descriptor set. A pool
of its own also keeps these messages apart from any others of the same names in the process.
"""

from functools import partial
from importlib import resources
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


def load(descriptor_set: bytes, pool: Any) -> Any:
    """A namespace of the set's messages and enum values, with a SERVICEStub for each service."""
    # Protobuf has GetMessageClass from 4.22, and lacks GetPrototype from 6.
    class_of = getattr(message_factory, "GetMessageClass", None) or message_factory.MessageFactory(pool).GetPrototype
    names: dict[str, Any] = {}
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
        pool.AddSerializedFile(file.SerializeToString())
        descriptor = pool.FindFileByName(file.name)
        names.update((name, class_of(message)) for name, message in descriptor.message_types_by_name.items())
        names.update((value.name, value.number) for enum in file.enum_type for value in enum.value)
        for service in file.service:
            names[f"{service.name}Stub"] = partial(_stub, names, f"{file.package}.{service.name}", service.method)
    return SimpleNamespace(**names)


def _stub(messages: dict[str, Any], service: str, methods: Any, channel: Any) -> Any:
    stub = SimpleNamespace()
    for method in methods:
        kind = "_".join("stream" if streams else "unary"
                        for streams in (method.client_streaming, method.server_streaming))
        request, response = (messages[name.rpartition(".")[2]] for name in (method.input_type, method.output_type))
        setattr(stub, method.name, getattr(channel, kind)(f"/{service}/{method.name}", request.SerializeToString,
                                                          response.FromString))
    return stub


_COMPILED = resources.files("robustnn").joinpath("api.binpb").read_bytes()
pb = load(_COMPILED, descriptor_pool.DescriptorPool())
_LEVELS = {method.name: method.options.idempotency_level
           for file in descriptor_pb2.FileDescriptorSet.FromString(_COMPILED).file
           for service in file.service for method in service.method}
SAFE_TO_REPEAT = frozenset(name for name, level in _LEVELS.items() if level)
READS = frozenset(name for name, level in _LEVELS.items() if level == descriptor_pb2.MethodOptions.NO_SIDE_EFFECTS)
