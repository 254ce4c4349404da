"""Copies the spans that the OpenTelemetry SDK ends, for agentcol.testing."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan, SynchronousMultiSpanProcessor


class Spans(list[ReadableSpan]):
    def encode(self) -> bytes:
        return bytes(encode_spans(self).SerializeToString())


@contextmanager
def listen() -> Iterator[Spans]:
    spans, on_end = Spans(), SynchronousMultiSpanProcessor.on_end

    def copy(self: SynchronousMultiSpanProcessor, span: ReadableSpan) -> None:
        spans.append(span)
        on_end(self, span)

    # Every provider has one of these. A processor of our own could not be removed, and would miss a provider made later.
    with mock.patch.object(SynchronousMultiSpanProcessor, "on_end", copy):
        yield spans
