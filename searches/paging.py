"""API paging that returns each row once, whatever the ties and nulls, and while rows are being added.

The cursor holds every sort key of the last row. DRF's own holds only the first, and loses rows in ties.
"""

from collections.abc import Sequence
from typing import Any

from django.core import signing
from django.db.models import F, OrderBy, Q, QuerySet
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param


def totally_ordered(rows: QuerySet, fields: Sequence[str]) -> QuerySet:
    """Sort by `fields` (``-`` for descending) and then by id, with empty values last on every database."""
    keys: dict[str, OrderBy] = {}
    for field in (*fields, "id"):
        name = field.removeprefix("-")
        # Asking for nulls last where there are none would keep the database from using its index.
        nulls_last = rows.model._meta.get_field(name).null or None
        keys.setdefault(name, OrderBy(F(name), descending=field != name, nulls_last=nulls_last))
    return rows.order_by(*keys.values())


def _beyond(keys: Sequence[Any], values: Sequence[Any]) -> Q:
    """The rows that come after the one with these values."""
    beyond = Q(pk__in=[])
    for key, value in reversed(list(zip(keys, values, strict=True))):
        name = key.expression.name
        beyond &= Q(**{name: value})
        if value is not None:
            beyond |= Q(**{f"{name}__{'lt' if key.descending else 'gt'}": value})
            if key.nulls_last:
                beyond |= Q(**{name: None})
    return beyond


class KeysetPagination(CursorPagination):
    """Pages a queryset that `totally_ordered` has sorted, forwards only."""

    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000
    invalid_cursor_message = "This cursor does not belong to this order; follow the `next` link as it is."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        keys = queryset.query.order_by
        signer = signing.Signer(salt=repr(keys))
        if cursor := request.query_params.get(self.cursor_query_param):
            try:
                queryset = queryset.filter(_beyond(keys, signer.unsign_object(cursor)))
            except signing.BadSignature:
                raise NotFound(self.invalid_cursor_message) from None
        size = self.get_page_size(request) or self.page_size
        rows = list(queryset[: size + 1])
        self.next_link = None
        if len(rows) > size:
            cursor = signer.sign_object([getattr(rows[size - 1], key.expression.name) for key in keys])
            self.next_link = replace_query_param(
                request.build_absolute_uri(), self.cursor_query_param, cursor
            )
        return rows[:size]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"next": self.next_link, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        paged = super().get_paginated_response_schema(schema)
        del paged["properties"]["previous"]
        return paged
