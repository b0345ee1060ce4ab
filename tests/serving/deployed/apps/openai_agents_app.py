"""A shop's agent on the OpenAI Agents SDK, whose tools call the shop's REST API."""

import os

import httpx
from agents import Agent, Runner, SQLiteSession, function_tool, set_default_openai_api
from fastapi import FastAPI
from pydantic import BaseModel

set_default_openai_api("chat_completions")
shop = httpx.AsyncClient(base_url=os.environ["SHOP_URL"])


@function_tool
async def get_order(id: str) -> str:
    """Look an order up."""
    return (await shop.post("/tools/get_order", json={"id": id})).text


@function_tool
async def cancel_order(id: str) -> str:
    """Cancel an order."""
    return (await shop.post("/tools/cancel_order", json={"id": id})).text


desk = Agent(name="Desk", instructions="Help with orders.", model="desk", tools=[get_order, cancel_order])
sessions = {}
app = FastAPI()


class Turn(BaseModel):
    conversation_id: str
    text: str


@app.post("/chat")
async def chat(turn: Turn):
    session = sessions.setdefault(turn.conversation_id, SQLiteSession(turn.conversation_id))
    result = await Runner.run(desk, turn.text, session=session)
    return {"answer": {"text": result.final_output}}
