from rest_framework.pagination import CursorPagination


class ById(CursorPagination):
    """A cursor over a key that is unique and never changes. Any other ordering can skip or repeat rows."""

    ordering = "id"
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 500


class ByStoreAndItem(ById):
    """A re-check replaces a result's row, so results are paged by what they are about."""

    ordering = "position"


class ByTokenKey(ById):
    """A token has no id. Its first characters are no secret."""

    ordering = "token_key"
