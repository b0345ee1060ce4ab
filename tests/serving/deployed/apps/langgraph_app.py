"""A shop's agent on LangGraph, whose tools call the shop's REST API. It issues ids, and streams."""

import json
import os
import uuid

import httpx
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

shop = httpx.Client(base_url=os.environ["SHOP_URL"])


@tool
def get_order(id: str) -> str:
    """Look an order up."""
    return shop.post("/tools/get_order", json={"id": id}).text


@tool
def cancel_order(id: str) -> str:
    """Cancel an order."""
    return shop.post("/tools/cancel_order", json={"id": id}).text


model = ChatOpenAI(model="desk").bind_tools([get_order, cancel_order])
builder = StateGraph(MessagesState)
builder.add_node("desk", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode([get_order, cancel_order]))
builder.add_edge(START, "desk").add_conditional_edges("desk", tools_condition).add_edge("tools", "desk")
graph = builder.compile(checkpointer=InMemorySaver())
app = FastAPI()


@app.post("/threads")
def new_thread():
    return {"thread_id": str(uuid.uuid4())}


@app.post("/threads/{thread}/stream")
def stream(thread: str, body: dict):
    def updates():
        for update in graph.stream({"messages": [body["input"]]}, {"configurable": {"thread_id": thread}}):
            for node, state in update.items():
                yield f"event: {node}\ndata: {json.dumps(state['messages'][-1].model_dump())}\n\n"

    return StreamingResponse(updates(), media_type="text/event-stream")
