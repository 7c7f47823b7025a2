"""The calls, and which address leads to each."""

import math
import re
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec
from aiohttp import web
from google.protobuf.message import Message

from tocsin import vcf
from tocsin.api.gateway import Gateway, Incoming
from tocsin.api.status import as_refusal
from tocsin.domain.errors import Invalid, NotFound, StaleEtag
from tocsin.domain.limits import cut_error
from tocsin.http_api.errors import http_status
from tocsin.http_api.requests import credentials_of, parse_json, read_body, refuse_foreign_pages
from tocsin.http_api.vcf import records
from tocsin.http_api.vcf.body import Part
from tocsin.offloading import aside_if_large
from tocsin.v1 import schedule_pb2 as pb
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest, RegisterBehaviorResponse
from tocsin.v1.cluster_pb2 import GetStatusRequest, GetStatusResponse
from tocsin.wording.enums import word

Reply = TypeVar("Reply", bound=Message)

_STATE_FILTER = re.compile(rf"\(*entity\.state\.executionState==({'|'.join(vcf.STATES)})\)*")


class _Call:
    def __init__(self, gateway: Gateway, http: web.Request) -> None:
        self._gateway, self._http = gateway, http
        self._id = http.match_info.get("id", "")

    async def define_behavior(self) -> web.Response:
        request = self._incoming(RegisterBehaviorRequest, partial(records.read_behavior, self._id))
        reply = await self._call(request, RegisterBehaviorResponse)
        return _json(records.behavior_record(reply.behavior))

    async def create(self) -> web.Response:
        request = self._incoming(pb.CreateScheduleRequest, records.read_creation)
        return await _shown((await self._call(request, pb.CreateScheduleResponse)).schedule)

    async def get(self) -> web.Response:
        return await _shown(await self._stored())

    async def update(self) -> web.Response:
        stored, asked_state = await self._stored(), None

        def read(record: Part) -> Message:
            nonlocal asked_state
            asked_state = vcf.state_of(record.need("entity"))
            return records.read_edit(stored, record, self._etag())

        request = self._incoming(pb.UpdateScheduleRequest, read, stored.ByteSize())
        schedule = (await self._call(request, pb.UpdateScheduleResponse)).schedule
        if asked_state == "ACTIVE" and stored.state == pb.SCHEDULE_STATE_DEACTIVATED:
            resume = pb.ReactivateScheduleRequest(schedule_id=self._id)
            schedule = (await self._call(resume, pb.ReactivateScheduleResponse)).schedule
        return await _shown(schedule)

    async def deactivate(self) -> web.Response:
        request = pb.DeactivateScheduleRequest(schedule_id=self._id)
        return await _shown((await self._call(request, pb.DeactivateScheduleResponse)).schedule)

    async def delete(self) -> web.Response:
        request = pb.DeleteScheduleRequest(schedule_id=self._id, etag=self._etag())
        await self._call(request, pb.DeleteScheduleResponse)
        return web.Response(status=204)

    async def query(self) -> web.Response:
        if unknown := self._http.query.keys() - {"filter", "page", "pageSize"}:
            raise Invalid(f"{min(unknown)[:80]!r} is not served: use filter, page or pageSize")
        page, size = self._number("page", 1, 10**7), self._number("pageSize", 25, 128)
        names = self._filtered_states()
        states = [state for state, name in records.STATE_NAMES.items() if name in names]
        request = pb.ListSchedulesRequest(states=states, skip=(page - 1) * size)
        found: list[pb.Schedule] = []
        while True:  # The API cuts a page of large schedules short, while VCF's pages are full.
            request.page_size = size - len(found)
            reply = await self._call(request, pb.ListSchedulesResponse)
            found += reply.schedules
            request.page_token = reply.next_page_token
            if len(found) == size or not request.page_token:
                break
        status = await self._call(GetStatusRequest(), GetStatusResponse)
        total = sum(getattr(status, f"{word(pb.ScheduleState, it)}_schedules") for it in states)
        place = {"page": page, "pageSize": size, "pageCount": math.ceil(total / size)}
        return _json({"resultTotal": total, **place, "values": [await _record(s) for s in found]})

    async def no_such_call(self) -> web.Response:
        served = (f"{method} {path.replace(':.+', '')}" for method, path, _ in _CALLS[:-1])
        raise NotFound(f"there is no such call. Those served are {', '.join(served)}")

    def _filtered_states(self) -> set[str]:
        if not (text := self._http.query.get("filter")):
            return set(vcf.STATES)
        terms = [_STATE_FILTER.fullmatch(term) for term in text.split(",")]
        if not all(terms):
            raise Invalid(
                "filter must be as (entity.state.executionState==RETRY), or several such with "
                f"commas between them. The states are {', '.join(vcf.STATES)}"
            )
        return {term[1] for term in terms if term}

    def _number(self, name: str, default: int, most: int) -> int:
        text = self._http.query.get(name, str(default))
        if not re.fullmatch("[0-9]{1,9}", text) or not 1 <= int(text) <= most:
            raise Invalid(f"{name} must be from 1 to {most:,}")
        return int(text)

    def _etag(self) -> str:
        return Part(self._http.headers.get("If-Match", ""), "If-Match").text().strip('"*')

    async def _stored(self) -> pb.Schedule:
        request = pb.GetScheduleRequest(schedule_id=self._id)
        return (await self._call(request, pb.GetScheduleResponse)).schedule

    def _incoming(
        self, kind: type[Message], read: Callable[[Part], Message], other_bytes: int = 0
    ) -> Incoming:
        async def parse(body: bytes) -> Message:
            size = len(body) + other_bytes
            return await aside_if_large(size, lambda: read(Part(parse_json(body))))

        return Incoming(kind, partial(read_body, self._http), parse)

    async def _call(self, request: Message | Incoming, kind: type[Reply]) -> Reply:
        return await self._gateway.call(request, kind, credentials_of(self._gateway, self._http))


_Answer = Callable[[_Call], Awaitable[web.Response]]
_CALLS: tuple[tuple[str, str, _Answer], ...] = (
    ("POST", "interfaces/{id}/behaviors", _Call.define_behavior),
    ("POST", "scheduledBehaviors", _Call.create),
    ("POST", "scheduledBehaviors/{id:.+}/deactivate", _Call.deactivate),
    ("DELETE", "scheduledBehaviors/{id:.+}", _Call.delete),
    ("GET", "entities/types/vmware/ScheduledBehaviorType/1.0.0", _Call.query),
    ("GET", "entities/{id:.+}", _Call.get),
    ("PUT", "entities/{id:.+}", _Call.update),
    ("*", "{anything:.*}", _Call.no_such_call),
)


def vcf_routes(gateway: Gateway) -> list[web.RouteDef]:
    return [
        web.route(method, f"/cloudapi/1.0.0/{path}", partial(_serve, gateway, answer))
        for method, path, answer in _CALLS
    ]


async def _serve(gateway: Gateway, answer: _Answer, http: web.Request) -> web.Response:
    try:
        refuse_foreign_pages(http)
        return await answer(_Call(gateway, http))
    except Exception as caught:
        error = as_refusal(caught, answer.__qualname__)
        status = HTTPStatus(412 if isinstance(error, StaleEtag) else http_status(error))
        return _json({"minorErrorCode": status.name, "message": cut_error(str(error))}, status)


async def _record(schedule: pb.Schedule) -> dict[str, Any]:
    return await aside_if_large(schedule.ByteSize(), partial(records.schedule_record, schedule))


async def _shown(schedule: pb.Schedule) -> web.Response:
    response = _json(await _record(schedule))
    response.etag = schedule.etag
    return response


def _json(value: dict[str, Any], status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(status=status, body=body, content_type="application/json")
