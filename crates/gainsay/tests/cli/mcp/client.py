"""Drives the server named by the arguments through the official MCP client library.

Each line of input is a call, and each line of output its result with the progress that came first.
"""

import json
import os
import sys
from typing import Any

import anyio
from mcp import Client, MCPError, StdioServerParameters


async def call(client: Client, order: dict[str, Any]) -> dict[str, Any]:
    """Makes a call, and cancels it if the file that `cancel_at` names gets any content."""
    reply: dict[str, Any] = {"progress": []}

    async def note(progress: float, total: float | None, message: str | None) -> None:
        reply["progress"].append([progress, message])

    async def cancel_at(path: anyio.Path) -> None:
        while not (await path.exists() and await path.read_bytes()):
            await anyio.sleep(0.01)
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        if "cancel_at" in order:
            group.start_soon(cancel_at, anyio.Path(order["cancel_at"]))
        try:
            result = await client.call_tool(order["tool"], order["arguments"], None, note)
            reply |= result.model_dump(mode="json", by_alias=True)
        except MCPError as error:
            reply["error"] = str(error)
        group.cancel_scope.cancel()
    return reply


async def main() -> None:
    mode, command, *args = sys.argv[1:]
    server = StdioServerParameters(command=command, args=args, env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        print((await client.list_tools()).model_dump_json(by_alias=True), flush=True)
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            print(json.dumps(await call(client, json.loads(line))), flush=True)


anyio.run(main)
