import type { Client as ClientV2 } from "@modelcontextprotocol/client";
import type { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { connectors } from "toolrank/mcp";

declare const v1: ClientV1;
declare const v2: ClientV2;

connectors({ v1, v2 });
connectors(new Map([["v2", v2]]));
// @ts-expect-error A client that is still connecting is no client.
connectors({ late: Promise.resolve(v2) });
