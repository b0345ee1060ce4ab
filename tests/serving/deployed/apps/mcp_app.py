"""A shop's agent on the OpenAI Agents SDK, which connects to the shop's MCP server once, as it starts."""

import os
from contextlib import asynccontextmanager

from agents import Agent, Runner, set_default_openai_api
from agents.mcp import MCPServerStreamableHttp
from fastapi import FastAPI

set_default_openai_api("chat_completions")
shop = MCPServerStreamableHttp({"url": os.environ["SHOP_MCP"]}, client_session_timeout_seconds=60)
desk = Agent(name="Desk", instructions="Help with orders.", model="desk", mcp_servers=[shop])


@asynccontextmanager
async def connected(app):
    async with shop:
        await shop.list_tools()
        yield


app = FastAPI(lifespan=connected)


@app.post("/v1/chat/completions")
async def complete(body: dict):
    result = await Runner.run(desk, body["messages"])
    message = {"role": "assistant", "content": result.final_output}
    return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
