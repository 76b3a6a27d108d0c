def page_count(items: int, per_page: int) -> int:
    return max(1, (items + per_page - 1) // per_page)
