// As a namespace, so that an older SDK loads and `guardServer` can name the version that it needs.
import * as sdk from "@modelcontextprotocol/server";
import type {
  ClientCapabilities,
  ListToolsResult,
  McpServer,
  Result,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import * as v from "valibot";
import type { Approval } from "../../../generated/types.js";
import { InputError, invalid } from "../../core/errors.js";
import { flag, optionsOf, readOptions } from "../../core/options.js";
import { fromConnector } from "../../core/tool.js";
import type { Blocked, Outcome } from "../../guard/outcome.js";
import { answerIn, approvalForm, showsForms } from "../../mcp/approval-form.js";
import {
  type GuardedCallOptions,
  type GuardToolsOptions,
  refuseUnknown,
  RUN_FIELDS,
} from "../../mcp/guard-tools.js";
import { asParent } from "../../mcp/parent-call.js";
import type { ToolArguments } from "../../mcp/source.js";
import { repeatAdvice } from "../paused-call.js";
import { errorResult } from "../results.js";
import { FAILED } from "../toolbox.js";
import { findListed, OWN_REQUEST } from "./internals.js";

export interface ServerOptions extends Omit<GuardToolsOptions, "source"> {
  /** The id that the policy gives this server. */
  readonly connector: string;
  /** Whether a client that can show a form asks its person to approve their own call. Default: true. */
  readonly elicitation?: boolean | undefined;
}

const { source: _, ...SHARED_FIELDS } = RUN_FIELDS;
const OPTIONS = optionsOf({
  ...SHARED_FIELDS,
  connector: v.string("Give the id that the policy has for this server."),
  elicitation: v.optional(flag()),
});

/** A form's key is this and the approval's id, which leaves `requestState` to the host and lets any process take the answer. */
const FORM_KEY = "toolrank ";

type Reply = GuardedCallOptions["reply"];

const guardedServers = new WeakSet<Server>();

/**
 * Makes a server list and run its tools by the policy, and returns it.
 * @param given Or a function of each request's context, for a server that many people call.
 * @throws {InputError} if an option is not valid, or the server cannot be guarded.
 */
export function guardServer<Given extends McpServer | Server>(
  host: Given,
  given: ServerOptions | ((context: ServerContext) => ServerOptions | PromiseLike<ServerOptions>),
): Given {
  const server = ((host as McpServer | undefined)?.server ?? host) as Server;
  if (typeof server?.use !== "function") {
    throw new InputError(
      invalid(
        "",
        "Give an McpServer or a Server of @modelcontextprotocol/server 2.6 or later. Put any other server behind toolrank's proxy.",
      ),
    );
  }
  if (guardedServers.has(server)) throw new InputError(invalid("", "This server has a guard."));
  if (typeof given !== "function") checked(given);
  guardedServers.add(server);
  const optionsFor = async (context: ServerContext): Promise<ServerOptions> =>
    typeof given === "function" ? checked(await given(context)) : given;

  server.use("tools/list", async (request, context, next) => {
    if (request.id === OWN_REQUEST) return next(request, context);
    const { guard, identity, connector } = await optionsFor(context);
    const page = (await next(request, context)) as ListToolsResult;
    const judged = fromConnector(connector, page.tools);
    const permitted = new Set(await guard.bind(identity, judged));
    const tools = page.tools.filter((_tool, index) =>
      permitted.has(judged[index] as (typeof judged)[number]),
    );
    // The list is this person's, and holds only until the policy changes.
    return { ...page, tools, ttlMs: 0, cacheScope: "private" };
  });

  server.use("tools/call", async (request, context, next) => {
    const { name, arguments: args } = (request.params ?? {}) as { name: string; arguments?: ToolArguments };
    const send = (judged: ToolArguments | undefined): Promise<Result> =>
      next({ ...request, params: { ...request.params, arguments: judged } }, context);
    return answerCall(server, context, await optionsFor(context), { name, args, send });
  });
  return host;
}

function checked(options: ServerOptions): ServerOptions {
  readOptions(OPTIONS, options);
  fromConnector(options.connector, []);
  return options;
}

interface ClientCall {
  readonly name: string;
  readonly args: ToolArguments | undefined;
  send(args: ToolArguments | undefined): Promise<Result>;
}

async function answerCall(
  server: Server,
  context: ServerContext,
  options: ServerOptions,
  call: ClientCall,
): Promise<Result> {
  const { guard, identity, connector, conversation, unattended, elicitation = true } = options;
  const { name, args } = call;
  const listed = await findListed(server, context, name);
  if (listed === undefined) return refused(name, await refuseUnknown(guard, identity, name, args));

  const { signal, envelope } = context.mcpReq;
  // A client of the newest revision declares its capabilities with each request.
  const declared = (envelope as Record<string, ClientCapabilities | undefined> | undefined)?.[
    sdk.CLIENT_CAPABILITIES_META_KEY
  ];
  const canAsk = elicitation && showsForms(declared ?? server.getClientCapabilities());

  async function run(reply: Reply): Promise<Outcome<Result>> {
    // A call that is already cancelled must not use an approval up.
    signal.throwIfAborted();
    const request = { identity, tool: { ...listed, connector, name }, args, conversation, unattended };
    let value: Result | undefined;
    const outcome = await guard.run({ ...request, repeatable: true, canAsk, reply }, async (judged) => {
      value = await asParent(options, () => call.send(judged));
      // A question to the client, or a task, is not the tool's end.
      return sdk.isInputRequiredResult(value) || !("content" in value) ? FAILED : value;
    });
    return outcome.status === "done" ? { status: "done", value: value as Result } : outcome;
  }

  const answered = canAsk && declared ? formAnswered(context) : undefined;
  let outcome = await run(answered?.answer && (answered as Reply));
  if (
    outcome.status === "pending" &&
    canAsk &&
    mayAnswer(outcome.approval) &&
    answered?.approvalId !== outcome.approvalId
  ) {
    const { approvalId, approval } = outcome;
    const form = approvalForm(outcome, args);
    if (form && declared)
      return sdk.inputRequired({
        inputRequests: { [FORM_KEY + approvalId]: sdk.inputRequired.elicit(form) },
      });
    // An earlier client is asked while its call waits. If it fails to answer, the approval stays open.
    const timeout = Math.min(approval.expiresAt - Date.now(), 2 ** 31 - 1);
    const answer =
      form && (await context.mcpReq.elicitInput(form, { signal, timeout }).then(answerIn, () => undefined));
    if (answer) outcome = await run({ approvalId, answer });
  }
  if (outcome.status === "done") return outcome.value;
  return outcome.status === "blocked" ? refused(name, outcome) : errorResult(repeatAdvice(outcome));
}

/** Whether the person who made the call may answer it. */
function mayAnswer({ applied = [] }: Approval): boolean {
  return applied.every(({ approvers }) => approvers === undefined);
}

/** The client's claim of what the person did with a form. The guard checks it against the person and the call. */
function formAnswered({
  mcpReq,
}: ServerContext): { approvalId: string; answer: "approve" | "reject" | undefined } | undefined {
  const key = Object.keys(mcpReq.inputResponses ?? {}).find((candidate) => candidate.startsWith(FORM_KEY));
  const response = key === undefined ? undefined : sdk.inputResponse(mcpReq.inputResponses, key);
  if (key === undefined || response?.kind !== "elicit") return undefined;
  return { approvalId: key.slice(FORM_KEY.length), answer: answerIn(response) };
}

/** A hidden tool gets the very answer of one that does not exist. */
function refused(name: string, outcome: Blocked): Result {
  // While the policy cannot be read, every name gets the same message.
  if (!outcome.hidden || outcome.reason === "policy_unavailable") return errorResult(outcome.message);
  throw new sdk.ProtocolError(
    sdk.ProtocolErrorCode.InvalidParams,
    `Unknown tool: ${String(name).slice(0, 128)}`,
  );
}
