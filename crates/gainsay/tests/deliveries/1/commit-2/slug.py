import re

SEPARATORS = re.compile(r"[^a-z0-9]+")


def slugify(title: str, limit: int = 60) -> str:
    slug = SEPARATORS.sub("-", title.lower()).strip("-")
    return slug[:limit].rstrip("-")
