"""Who may use the explorer: whoever has its token, or else only a browser on this computer."""

import hashlib
import hmac
import re
from dataclasses import dataclass

from flask import Response, abort, request

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Access:
    token: str  # The page sends it with every question, so it works behind a proxy that changes the Host.
    required: bool

    def check(self) -> None:
        """Refuse the current request unless it may be answered."""
        if self._in_address():
            return
        if self.required and not self._is_token(request.cookies.get(self._cookie)):
            abort(
                403, "This explorer needs its token. Open the whole address that it printed, or ask for it."
            )
        # Another site can point its own name at this computer, but its requests then carry that name as their Host.
        if not self.required and not _LOOPBACK.fullmatch(request.host):
            abort(403, "This explorer is for its own computer. Behind a proxy, start it with --share.")
        # A browser sends the cookie with another site's requests too, but names that site as their Origin.
        if "Origin" in request.headers and request.headers["Origin"].partition("://")[2] != request.host:
            abort(403, "The explorer answers only its own page.")

    def protect(self, response: Response) -> Response:
        """Add the cookie, and the headers that keep the token and the page from other sites."""
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        if not self._in_address():  # A notebook shows the page in a frame, and has the token.
            response.headers["X-Frame-Options"] = "DENY"
        elif self.required and request.method == "GET":
            # With no path given, the browser keeps the cookie for the page's folder, whatever a proxy calls it.
            response.set_cookie(self._cookie, self.token, path=None, httponly=True, samesite="Lax")
        return response

    @property
    def _cookie(self) -> str:
        """Cookies are shared by all the ports of a host, so each explorer gives its own another name."""
        return "translator-" + hashlib.sha256(self.token.encode()).hexdigest()[:8]

    def _in_address(self) -> bool:
        return self._is_token(request.args.get("token"))

    def _is_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), self.token.encode())
