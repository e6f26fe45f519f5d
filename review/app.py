"""The app's routes. Handlers that read the workspace are plain functions, so they run in threads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Header, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from ..corpus.scoring.agreement import Round, rounds
from ..schemas.decisions import QUESTION_REASONS, STREAMING_REASONS, Decision, content_hash
from ..schemas.errors import CluereelError
from ..schemas.settings import Settings
from ..schemas.video import State
from ..store.workspace import Workspace
from . import pages
from .catalog import Catalog
from .desk import Desk
from .errors import NotFound, Refused
from .forms import About, Judgement, Revision, Seat, Wanted
from .gatekeeper import Gatekeeper
from .guard import COOKIE, STATIC, Guard, cookie_for, required_token
from .pages import Document
from .playback import Playback
from .queue import next_item
from .ranges import ranged


def create_app(workspace: Workspace, settings: Settings) -> FastAPI:
    token = required_token(settings.review)
    desk = Desk(workspace, settings)
    catalog, gatekeeper = Catalog(workspace, settings, desk.log), Gatekeeper(desk)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        catalog.close()
        await gatekeeper.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard, settings=settings.review, token=token)
    for kind in (CluereelError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    for router in (_browsing(desk, catalog), _reviewing(desk, catalog, gatekeeper), _media(desk)):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    def index() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.post("/api/sign-in")
    def sign_in(origin: Annotated[str, Header()] = "") -> Response:
        """The guard has seen the token. A player cannot send one, so from here on a cookie stands for it."""
        response = JSONResponse({})
        if token:
            secure = origin.startswith("https:")
            response.set_cookie(COOKIE, cookie_for(token), httponly=True, samesite="strict", secure=secure)
        return response

    return app


def _browsing(desk: Desk, catalog: Catalog) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/choices")
    def choices() -> Document:
        status = catalog.last.status
        held = {*status.funnel.accepted_by_task, *status.streaming_funnel.accepted_by_task}
        return {
            "tasks": desk.tasks,
            "tasks_held": sorted(held),
            "reasons": STREAMING_REASONS | QUESTION_REASONS,
        }

    @router.get("/overview")
    def overview(patient: bool = False) -> Document:
        stale = catalog.is_slow and not patient
        return {**pages.overview(catalog.last if stale else catalog.fresh(patient=True)), "stale": stale}

    @router.get("/videos")
    def videos(
        state: State | None = None, search: str = "", page: Annotated[int, Query(ge=0)] = 0
    ) -> Document:
        return pages.video_list(catalog.fresh(), state, search, page)

    @router.get("/videos/{video_id}")
    def video(video_id: str) -> Document:
        return pages.video_page(desk.open(video_id), catalog.last, desk.workspace.labels_or_script(video_id))

    @router.get("/agreement")
    def agreement() -> list[Round]:
        desk.log.refresh()
        return rounds(desk.log.by_video().values())

    return router


def _reviewing(desk: Desk, catalog: Catalog, gatekeeper: Gatekeeper) -> APIRouter:
    router = APIRouter(prefix="/api")

    def with_progress(page: Document, seat: Seat) -> Document:
        checking = gatekeeper.is_checking(page.get("content", ""))
        return {**page, "checking": checking, "decided": len(desk.decided_by(seat))}

    @router.get("/next")
    def following(wanted: Annotated[Wanted, Query()]) -> Document:
        # Before saying that nothing is left, look for videos that a run has finished meanwhile.
        known = catalog.last
        found = next_item(desk, known, wanted)
        if not found and (renewed := catalog.fresh(patient=True)).records != known.records:
            found = next_item(desk, renewed, wanted)
        page = (
            {**pages.item_page(found[0], found[1], wanted), "upcoming": found[2]} if found else {"item": None}
        )
        return with_progress(page, wanted)

    @router.get("/videos/{video_id}/items/{lineage}")
    def item(video_id: str, lineage: str, wanted: Annotated[Wanted, Query()]) -> Document:
        dossier = desk.open(video_id)
        if (standing := dossier.descended_from(lineage)) is None:
            raise NotFound("That item is no longer in the workspace.")
        return with_progress(pages.item_page(dossier, standing, wanted), wanted)

    @router.post("/judge")
    def judge(form: Judgement) -> Decision:
        return desk.judge(form)

    @router.post("/revise")
    async def revise(form: Revision) -> Document:
        decision = await asyncio.to_thread(desk.revise, form)
        assert decision.item
        gatekeeper.check(form.video_id, content := content_hash(decision.item))
        return {"video_id": form.video_id, "lineage": decision.lineage, "content": content}

    @router.post("/gate")
    async def gate(form: About) -> Document:
        """Waits for the verdict on a reviewer's version, and asks again if there was none."""
        if not (await asyncio.to_thread(desk.open, form.video_id)).reading(form.content).revised:
            raise Refused("Only edited and new items are checked here. `cluereel resume` checks the others.")
        await asyncio.shield(gatekeeper.check(form.video_id, form.content))
        judged = (await asyncio.to_thread(desk.open, form.video_id)).reading(form.content).item
        return judged.model_dump(include={"state", "checks"})

    @router.post("/undo")
    def undo(seat: Seat) -> Decision:
        return desk.undo(seat)

    return router


def _media(desk: Desk) -> APIRouter:
    """Requests name a video, never a file."""
    router, playback = APIRouter(), Playback(desk)

    @router.get("/api/videos/{video_id}/playback")
    def prepare(video_id: str) -> Document:
        playable = playback.of(desk.record(video_id))
        return {"available": playable.location is not None, "note": playable.note}

    @router.get("/media/{video_id}")
    def play(video_id: str, range: Annotated[str | None, Header()] = None) -> Response:
        playable = playback.of(desk.record(video_id))
        if playable.location is None:
            raise NotFound(playable.note)
        return ranged(playable.location, playable.media_type, range)

    @router.get("/media/{video_id}/proof")
    def proof(video_id: str) -> Response:
        if (frame := playback.proof_frame(desk.record(video_id))) is None:
            raise NotFound("This video has no proof frame.")
        return Response(frame, media_type="image/jpeg")

    return router


def _explain(_: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}" for fault in error.errors()[:3])
        error = Refused("; ".join(faults))
    message = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": message}, error.status if isinstance(error, Refused) else 500)
