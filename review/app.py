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
from .access import COOKIE, STATIC, AccessControl, cookie_for, required_token
from .checker import RevisionChecker
from .errors import NotFound, Refused
from .forms import ItemReference, Judgement, QueueQuery, Reviewer, Revision
from .pages import Document
from .playback import Playback
from .queue import next_item
from .ranges import ranged
from .service import ReviewService
from .snapshot import SnapshotCache


def create_app(workspace: Workspace, settings: Settings) -> FastAPI:
    token = required_token(settings.review)
    service = ReviewService(workspace, settings)
    snapshots, checker = SnapshotCache(workspace, settings, service.log), RevisionChecker(service)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        snapshots.close()
        await checker.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(AccessControl, settings=settings.review, token=token)
    for kind in (CluereelError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    for router in (_browsing(service, snapshots), _reviewing(service, snapshots, checker), _media(service)):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    def index() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.post("/api/sign-in")
    def sign_in(origin: Annotated[str, Header()] = "") -> Response:
        """The token has been checked. A player cannot send one, so from here on a cookie stands for it."""
        response = JSONResponse({})
        if token:
            secure = origin.startswith("https:")
            response.set_cookie(COOKIE, cookie_for(token), httponly=True, samesite="strict", secure=secure)
        return response

    return app


def _browsing(service: ReviewService, snapshots: SnapshotCache) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/choices")
    def choices() -> Document:
        status = snapshots.last.status
        held = {*status.funnel.accepted_by_task, *status.streaming_funnel.accepted_by_task}
        return {
            "tasks": service.tasks,
            "tasks_held": sorted(held),
            "reasons": STREAMING_REASONS | QUESTION_REASONS,
        }

    @router.get("/overview")
    def overview(wait: bool = False) -> Document:
        stale = snapshots.is_slow and not wait
        return {**pages.overview(snapshots.last if stale else snapshots.fresh(wait=True)), "stale": stale}

    @router.get("/videos")
    def videos(
        state: State | None = None, search: str = "", page: Annotated[int, Query(ge=0)] = 0
    ) -> Document:
        return pages.video_list(snapshots.fresh(), state, search, page)

    @router.get("/videos/{video_id}")
    def video(video_id: str) -> Document:
        return pages.video_page(
            service.load(video_id), snapshots.last, service.workspace.labels_or_script(video_id)
        )

    @router.get("/agreement")
    def agreement() -> list[Round]:
        service.log.refresh()
        return rounds(service.log.by_video().values())

    return router


def _reviewing(service: ReviewService, snapshots: SnapshotCache, checker: RevisionChecker) -> APIRouter:
    router = APIRouter(prefix="/api")

    def with_progress(page: Document, reviewer: Reviewer) -> Document:
        checking = checker.is_checking(page.get("content", ""))
        return {**page, "checking": checking, "decided": len(service.decided_by(reviewer))}

    @router.get("/next")
    def following(query: Annotated[QueueQuery, Query()]) -> Document:
        # Before saying that nothing is left, look for videos that a run has finished meanwhile.
        known = snapshots.last
        found = next_item(service, known, query)
        if not found and (renewed := snapshots.fresh(wait=True)).records != known.records:
            found = next_item(service, renewed, query)
        page = (
            {**pages.item_page(found[0], found[1], query), "upcoming": found[2]} if found else {"item": None}
        )
        return with_progress(page, query)

    @router.get("/videos/{video_id}/items/{lineage}")
    def item(video_id: str, lineage: str, query: Annotated[QueueQuery, Query()]) -> Document:
        video = service.load(video_id)
        if (entry := video.with_lineage(lineage)) is None:
            raise NotFound("That item is no longer in the workspace.")
        return with_progress(pages.item_page(video, entry, query), query)

    @router.post("/judge")
    def judge(form: Judgement) -> Decision:
        return service.judge(form)

    @router.post("/revise")
    async def revise(form: Revision) -> Document:
        decision = await asyncio.to_thread(service.revise, form)
        assert decision.item
        checker.check(form.video_id, content := content_hash(decision.item))
        return {"video_id": form.video_id, "lineage": decision.lineage, "content": content}

    @router.post("/gate")
    async def gate(form: ItemReference) -> Document:
        """Waits for the verdict on a reviewer's version, and asks again if there was none."""
        if not (await asyncio.to_thread(service.load, form.video_id)).with_content(form.content).revised:
            raise Refused("Only edited and new items are checked here. `cluereel resume` checks the others.")
        await asyncio.shield(checker.check(form.video_id, form.content))
        judged = (await asyncio.to_thread(service.load, form.video_id)).with_content(form.content).item
        return judged.model_dump(include={"state", "checks"})

    @router.post("/undo")
    def undo(reviewer: Reviewer) -> Decision:
        return service.undo(reviewer)

    return router


def _media(service: ReviewService) -> APIRouter:
    """Requests name a video, never a file."""
    router, playback = APIRouter(), Playback(service)

    @router.get("/api/videos/{video_id}/playback")
    def prepare(video_id: str) -> Document:
        playable = playback.of(service.record(video_id))
        return {"available": playable.location is not None, "note": playable.note}

    @router.get("/media/{video_id}")
    def play(video_id: str, range: Annotated[str | None, Header()] = None) -> Response:
        playable = playback.of(service.record(video_id))
        if playable.location is None:
            raise NotFound(playable.note)
        return ranged(playable.location, playable.media_type, range)

    @router.get("/media/{video_id}/proof")
    def proof(video_id: str) -> Response:
        if (frame := playback.proof_frame(service.record(video_id))) is None:
            raise NotFound("This video has no proof frame.")
        return Response(frame, media_type="image/jpeg")

    return router


def _explain(_: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}" for fault in error.errors()[:3])
        error = Refused("; ".join(faults))
    message = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": message}, error.status if isinstance(error, Refused) else 500)
