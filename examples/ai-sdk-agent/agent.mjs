// An ACP agent on the Vercel AI SDK's tool loop. Try it: arena agents check examples/ai-sdk-agent
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";

import * as acp from "@agentclientprotocol/sdk";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ToolLoopAgent, isLoopFinished, tool } from "ai";
import { z } from "zod";

const MAX_OUTPUT = 20_000;

const provider = createOpenAICompatible({
  name: "arena",
  baseURL: process.env.BENCHFLOW_PROVIDER_BASE_URL,
  apiKey: process.env.BENCHFLOW_PROVIDER_API_KEY,
});

const bash = tool({
  description: "Run a shell command, and get what it prints.",
  inputSchema: z.object({ command: z.string() }),
  execute: ({ command }, { abortSignal }) =>
    new Promise((resolve) => {
      execFile("bash", ["-c", command], { signal: abortSignal }, (error, stdout, stderr) =>
        resolve(`${stdout}${stderr}${error ? `\n(failed: ${error.code})` : ""}`.slice(-MAX_OUTPUT)),
      );
    }),
});

const player = new ToolLoopAgent({
  model: provider(process.env.BENCHFLOW_PROVIDER_MODEL),
  instructions: existsSync("AGENTS.md") ? readFileSync("AGENTS.md", "utf8") : "You work through a shell.",
  tools: { bash },
  stopWhen: isLoopFinished(),
});

const text = (value) => ({ type: "text", text: value });

/** The ACP update for one part of the SDK's stream, if it has one. */
function updateFor(part) {
  const { toolCallId } = part;
  switch (part.type) {
    case "text-delta":
      return { sessionUpdate: "agent_message_chunk", content: text(part.text) };
    case "reasoning-delta":
      return { sessionUpdate: "agent_thought_chunk", content: text(part.text) };
    case "tool-call":
      return { sessionUpdate: "tool_call", toolCallId, kind: "execute", title: part.toolName, rawInput: part.input };
    case "tool-result":
    case "tool-error": {
      const content = [{ type: "content", content: text(String(part.output ?? part.error)) }];
      return { sessionUpdate: "tool_call_update", toolCallId, status: part.error ? "failed" : "completed", content };
    }
    case "error":
      throw part.error;
  }
}

const sessions = new Map();

async function prompt({ params: { sessionId, prompt }, client }) {
  const session = sessions.get(sessionId);
  const { signal } = (session.turn = new AbortController());
  session.messages.push({ role: "user", content: prompt.map((block) => block.text ?? "").join("\n") });
  const result = await player.stream({ messages: session.messages, abortSignal: signal });
  for await (const part of result.stream) {
    const update = updateFor(part);
    if (update) await client.notify(acp.methods.client.session.update, { sessionId, update });
  }
  if (signal.aborted) return { stopReason: "cancelled" };
  session.messages.push(...(await result.responseMessages));
  return { stopReason: "end_turn" };
}

acp
  .agent({ name: "ai-sdk" })
  .onRequest(acp.methods.agent.initialize, () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest(acp.methods.agent.session.new, () => {
    const sessionId = randomUUID();
    sessions.set(sessionId, { messages: [] });
    return { sessionId };
  })
  .onRequest(acp.methods.agent.session.prompt, prompt)
  .onNotification(acp.methods.agent.session.cancel, ({ params }) => sessions.get(params.sessionId)?.turn?.abort())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
