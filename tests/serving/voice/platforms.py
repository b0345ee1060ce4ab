"""What the voice platforms send. `test_vendor_types.py` holds each body to its vendor's own types.

A conversation is a list of ("user", text), ("agent", text) and ("calls", [(tool, args), ...]).
"""

import json

_WHEN = {"time": 1.0, "secondsFromStart": 1.0}


def _numbered(calls, turn=0):
    return [(f"c{turn}-{index}", tool, json.dumps(args)) for index, (tool, args) in enumerate(calls)]


def _vapi(call_id, kind, **fields):
    day = "2026-11-02T09:00:00Z"
    call = {"id": call_id, "orgId": "org", "createdAt": day, "updatedAt": day}
    return {"message": {"type": kind, "call": call, **fields}}


def _vapi_calls(calls, turn=0):
    return [
        {"id": id, "type": "function", "function": {"name": tool, "arguments": args}}
        for id, tool, args in _numbered(calls, turn)
    ]


def vapi_tools(call_id, *calls):
    return _vapi(call_id, "tool-calls", toolCallList=_vapi_calls(calls), toolWithToolCallList=[])


def vapi_status(call_id, status):
    return _vapi(call_id, "status-update", status=status)


def vapi_end(call_id, conversation, reason="customer-ended-call"):
    messages = [{"role": "system", "message": "You are a clerk.", **_WHEN}]
    for turn, (kind, what) in enumerate(conversation):
        if kind != "calls":
            role = "bot" if kind == "agent" else "user"
            messages.append({"role": role, "message": what, "endTime": 2.0, **_WHEN})
            continue
        messages.append({"role": "tool_calls", "message": "", "toolCalls": _vapi_calls(what, turn), **_WHEN})
        messages += [
            {"role": "tool_call_result", "toolCallId": id, "name": tool, "result": "{}", **_WHEN}
            for id, tool, _ in _numbered(what, turn)
        ]
    return _vapi(
        call_id, "end-of-call-report", endedReason=reason, analysis={}, artifact={"messages": messages}
    )


def _retell_call(call_id, status="ongoing", **fields):
    agent = {"agent_id": "agent", "agent_version": 1, "access_token": "dummy-access-token"}
    return {"call_id": call_id, "call_type": "web_call", "call_status": status, **agent, **fields}


def retell_tool(call_id, tool, args):
    return {"name": tool, "args": args, "call": _retell_call(call_id)}


def retell_start(call_id):
    return {"event": "call_started", "call": _retell_call(call_id)}


def retell_end(call_id, conversation, reason="user_hangup", event="call_ended"):
    """An entry that is a dict goes in as it is."""
    entries = []
    for turn, entry in enumerate(conversation):
        if isinstance(entry, dict):
            entries.append(entry)
        elif entry[0] != "calls":
            entries.append({"role": entry[0], "content": entry[1], "words": []})
        else:
            calls = _numbered(entry[1], turn)
            entries += [
                {"role": "tool_call_invocation", "tool_call_id": id, "name": tool, "arguments": args}
                for id, tool, args in calls
            ]
            entries += [{"role": "tool_call_result", "tool_call_id": id, "content": "{}"} for id, *_ in calls]
    call = _retell_call(call_id, "ended", disconnection_reason=reason, transcript_with_tool_calls=entries)
    return {"event": event, "call": call}


def elevenlabs_end(call_id, conversation, status="done"):
    turns = []
    for turn, (kind, what) in enumerate(conversation):
        if kind != "calls":
            turns.append({"role": kind, "message": what, "time_in_call_secs": turn})
            continue
        calls, silent = _numbered(what, turn), {"role": "agent", "time_in_call_secs": turn}
        heads = [{"request_id": id, "tool_name": tool, "tool_has_been_called": True} for id, tool, _ in calls]
        sent = [head | {"params_as_json": call[2]} for head, call in zip(heads, calls, strict=True)]
        results = [head | {"result_value": "{}", "is_error": False} for head in heads]
        turns += [silent | {"tool_calls": sent}, silent | {"tool_results": results}]
    data = {
        "agent_id": "agent",
        "conversation_id": call_id,
        "status": status,
        "metadata": {"start_time_unix_secs": 1, "call_duration_secs": 9},
        "transcript": turns,
        **dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio", "has_auxiliary_audio"), False),
    }
    return {"type": "post_call_transcription", "event_timestamp": 1, "data": data}


def ends_with_an_error(conversation):
    """Each platform's end of a call in which every tool failed."""
    marks = (
        (vapi_end, '"result": "{}"', '"result": "", "error": "{}"'),
        (retell_end, '"content": "{}"', '"content": "{}", "successful": false'),
        (elevenlabs_end, '"is_error": false', '"is_error": true'),
    )
    return [json.loads(json.dumps(end("v", conversation)).replace(old, new)) for end, old, new in marks]


KEYPAD_AND_ASIDES = [
    ("agent", "Your PIN?"),
    {"role": "dtmf", "digit": "4"},
    {"role": "dtmf", "digit": "2"},
    {"role": "agent", "content": "mm-hm", "words": [], "metadata": {"is_backchannel": True}},
    ("user", "is the one."),
    {"role": "injected", "content": "The caller is a VIP.", "time_sec": 3.0},
    {"role": "transfer_target", "content": "Billing here.", "words": []},
    {"role": "node_transition"}
    | dict.fromkeys(("former_node_id", "former_node_name", "new_node_id", "new_node_name"), "n"),
]
