"""The app's routes. Handlers that read the workspace are plain functions, so they run in threads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Header, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from ..corpus.scoring.agreement import Accuracy, Round, human_accuracy, rounds
from ..schemas.decisions import QUESTION_REASONS, STREAMING_REASONS, Decision, content_hash
from ..schemas.errors import CluereelError
from ..schemas.script import Modality
from ..schemas.settings import Settings
from ..schemas.video import State
from ..store.scratch import scratch_folder
from ..store.workspace import Workspace
from . import pages
from .access import SIGNED_IN_S, STATIC, AccessControl, cookie_for, required_token
from .answering import AnswerSheets
from .checker import RevisionChecker
from .errors import NotFound, Refused, invalid_form
from .forms import (
    ItemReference,
    Judgement,
    QueueQuery,
    Reviewer,
    Revision,
    SelfGrade,
    SheetAnswers,
    SheetQuery,
)
from .pages import Document
from .playback import Playable, Playback
from .queue import first_pool, next_item
from .ranges import ranged
from .service import ReviewService
from .snapshot import SnapshotCache


def create_app(workspace: Workspace, settings: Settings) -> FastAPI:
    token = required_token(settings.review)
    service = ReviewService(workspace, settings)
    snapshots, checker = SnapshotCache(workspace, settings, service.log), RevisionChecker(service)

    exits = ExitStack()
    playback = Playback(service, exits.enter_context(scratch_folder()))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with exits:
            yield
            snapshots.close()
            await checker.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(AccessControl, settings=settings.review, token=token, location=workspace.location)
    for kind in (CluereelError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.include_router(_browsing(service, snapshots))
    app.include_router(_reviewing(service, snapshots, checker))
    app.include_router(_answering(AnswerSheets(service, playback), snapshots))
    app.include_router(_media(service, playback))
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    def index() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.post("/api/sign-in")
    def sign_in(origin: Annotated[str, Header()] = "") -> Response:
        """The token has been checked. A player cannot send one, so from here on a cookie stands for it."""
        response = JSONResponse({})
        if token:
            # Lax, so that a link from elsewhere opens the page. Nothing else is allowed to another site.
            name, value = cookie_for(token, workspace.location)
            secure = origin.startswith("https:")
            response.set_cookie(name, value, SIGNED_IN_S, httponly=True, samesite="lax", secure=secure)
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
            "first_pool": first_pool(snapshots.last),
            "tasks_held": sorted(held),
            "reasons": STREAMING_REASONS | QUESTION_REASONS,
        }

    @router.get("/overview")
    def overview(wait: bool = False) -> Document:
        stale = snapshots.is_slow and not wait
        return {**pages.overview(snapshots.last if stale else snapshots.fresh(wait=True)), "stale": stale}

    @router.get("/videos")
    def videos(
        state: State | None = None,
        search: str = "",
        page: Annotated[int, Query(ge=0)] = 0,
        wait: bool = False,
    ) -> Document:
        """A large workspace is listed as it was last read, unless the page will `wait`."""
        stale = snapshots.is_slow and not wait
        listed = pages.video_list(snapshots.last if stale else snapshots.current(), state, search, page)
        return {**listed, "stale": stale}

    @router.get("/videos/{video_id}")
    def video(video_id: str) -> Document:
        return pages.video_page(
            service.load(video_id), snapshots.last, service.workspace.labels_or_script(video_id)
        )

    @router.get("/agreement")
    def agreement() -> list[Round]:
        service.log.refresh()
        return rounds(service.log.by_video().values())

    @router.get("/accuracy")
    def accuracy() -> list[Accuracy]:
        service.log.refresh()
        return human_accuracy(service.log.by_video().values())

    return router


def _reviewing(service: ReviewService, snapshots: SnapshotCache, checker: RevisionChecker) -> APIRouter:
    router = APIRouter(prefix="/api")

    def with_progress(page: Document, reviewer: Reviewer, checked: set[str]) -> Document:
        """`checked` is taken before the page is read, so that no verdict can fall between the two."""
        checking = page.get("content") in checked
        return {**page, "checking": checking, "decided": service.count_decided(reviewer)}

    @router.get("/next")
    def following(query: Annotated[QueueQuery, Query()]) -> Document:
        # Before saying that nothing is left, look for videos that a run has finished meanwhile.
        known, checked = snapshots.last, checker.under_way()
        found = next_item(service, known, query)
        if not found and (renewed := snapshots.fresh(wait=True)).videos.stamps != known.videos.stamps:
            found = next_item(service, renewed, query)
        page = (
            {**pages.item_page(found[0], found[1], query), "upcoming": found[2]} if found else {"item": None}
        )
        return with_progress(page, query, checked)

    @router.get("/videos/{video_id}/items/{lineage}")
    def item(video_id: str, lineage: str, query: Annotated[QueueQuery, Query()]) -> Document:
        checked = checker.under_way()
        video = service.load(video_id)
        if (entry := video.with_lineage(lineage)) is None:
            raise NotFound("That item is no longer in the workspace.")
        return with_progress(pages.item_page(video, entry, query), query, checked)

    @router.post("/judge")
    async def judge(form: Judgement) -> Decision:
        decision = await asyncio.to_thread(service.judge, form)
        if decision.action == "reject":
            await checker.check_former_duplicates(form.video_id)
        return decision

    @router.post("/revise")
    async def revise(form: Revision) -> Document:
        decision = await asyncio.to_thread(service.revise, form)
        assert decision.item
        checker.check(form.video_id, content := content_hash(decision.item))
        return {"video_id": form.video_id, "lineage": decision.lineage, "content": content}

    @router.post("/gate")
    async def gate(form: ItemReference) -> Document:
        """Checks a reviewer's version again if it has no verdict. Its page tells when that is done."""
        if not (await asyncio.to_thread(service.load, form.video_id)).with_content(form.content).revised:
            raise Refused("Only edited and new items are checked here. `cluereel resume` checks the others.")
        checker.check(form.video_id, form.content)
        return {}

    @router.post("/undo")
    async def undo(reviewer: Reviewer) -> Decision:
        undone = await asyncio.to_thread(service.undo, reviewer)
        await checker.check_former_duplicates(undone.video_id)
        return undone

    return router


def _answering(sheets: AnswerSheets, snapshots: SnapshotCache) -> APIRouter:
    router = APIRouter(prefix="/api/sheet")

    @router.post("/next")
    def following(query: SheetQuery) -> Document:
        return sheets.next_sheet(snapshots.fresh(), query)

    @router.post("/answers")
    def answers(form: SheetAnswers) -> Document:
        return sheets.submit(form)

    @router.post("/grade")
    def grade(form: SelfGrade) -> Document:
        return sheets.grade(form)

    return router


def _media(service: ReviewService, playback: Playback) -> APIRouter:
    """Requests name a video, never a file."""
    router = APIRouter()

    def playable_of(video_id: str, sense: Modality | None) -> Playable:
        record = service.record(video_id)
        return playback.of_one_sense(record, sense) if sense else playback.of(record)

    @router.get("/api/videos/{video_id}/playback")
    def prepare(video_id: str, sense: Modality | None = None) -> Document:
        playable = playable_of(video_id, sense)
        return {"available": playable.location is not None, "note": playable.note}

    @router.get("/media/{video_id}")
    def play(
        video_id: str, sense: Modality | None = None, range: Annotated[str | None, Header()] = None
    ) -> Response:
        playable = playable_of(video_id, sense)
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
        error = invalid_form(error.errors())
    message = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": message}, error.status if isinstance(error, Refused) else 500)
