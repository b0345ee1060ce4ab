"""A shop's agent on the a2a-sdk's own server. It asks before it cancels. Usage: PORT VERSION."""

import os
import sys

import httpx
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from starlette.applications import Starlette

port, version = int(sys.argv[1]), sys.argv[2]
shop = httpx.AsyncClient(base_url=os.environ["SHOP_URL"])
orders = {}


class Desk(AgentExecutor):
    async def execute(self, context, queue):
        text = context.get_user_input()
        if text == "Thanks":
            thanks = f"Goodbye from {orders[context.context_id]}, {context.metadata['channel']}."
            await queue.enqueue_event(new_text_message(thanks, context_id=context.context_id))
            return
        task = context.current_task or new_task_from_user_message(context.message)
        updater = TaskUpdater(queue, task.id, task.context_id)
        if context.current_task is None:
            await queue.enqueue_event(task)
            order = orders[task.context_id] = text.split()[-1]
            found = (await shop.post("/tools/get_order", json={"id": order})).json()
            await updater.add_artifact([new_text_part(f"{order} is {found['status']}.")])
            await updater.requires_input(updater.new_agent_message([new_text_part("Are you sure?")]))
        else:
            await shop.post("/tools/cancel_order", json={"id": orders[task.context_id]})
            await updater.add_artifact([new_text_part("It is cancelled.")])
            await updater.complete()

    async def cancel(self, context, queue):
        raise NotImplementedError


card = AgentCard(
    name="Desk",
    description="Cancels orders.",
    version="1",
    capabilities=AgentCapabilities(),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[AgentSkill(id="cancel", name="Cancel", description="Cancels an order.", tags=["orders"])],
    supported_interfaces=[
        AgentInterface(
            url=f"http://127.0.0.1:{port}/rpc", protocol_binding="JSONRPC", protocol_version=version
        )
    ],
)
handler = DefaultRequestHandler(Desk(), InMemoryTaskStore(), card)
rpc = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=version == "0.3")
uvicorn.run(Starlette(routes=[*create_agent_card_routes(card), *rpc]), port=port)
