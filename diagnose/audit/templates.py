"""What every page that faultlab writes is made with: escaping, the audit's style, and its hash."""

from base64 import b64encode
from functools import lru_cache, partial
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template

from transcripts.util.text import printable


def render(template: str, more_style: str = "", **values: object) -> str:
    """The template also gets `style` and `style_hash`, and may include `head.html`."""
    style = asset("diagnose.audit", "page.css") + more_style
    return _compiled(template).render(values, style=style, style_hash=digest(style))


@lru_cache(maxsize=16)
def _compiled(template: str) -> Template:
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.loader = FunctionLoader(partial(asset, "diagnose.audit"))
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    jinja.filters["printable"] = printable
    return jinja.from_string(template)


def asset(package: str, name: str) -> str:
    return (files(package) / "assets" / name).read_text(encoding="utf-8")


def digest(source: str) -> str:
    """The hash by which a content security policy allows an inline style or script."""
    return b64encode(sha256(source.encode()).digest()).decode()
