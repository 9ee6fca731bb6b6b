// A Messages API on loopback that answers with scripted tool calls, one for each turn.

const textOf = (value) =>
  Array.isArray(value)
    ? value.map(textOf).join("\n")
    : typeof value === "object"
    ? textOf(value?.text ?? value?.content ?? "")
    : value ?? "";

export class MockApi {
  /** The text of each tool's result, by the id of its call. */
  results = new Map();
  #scripts = [];
  #finished = new Set();
  #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => this.#respond(request),
  );
  url = `http://127.0.0.1:${this.#server.addr.port}`;
  /** Every request's text, to see what the client told the model. */
  heard = "";
  /** The same, request by request. */
  requests = [];

  /** A step is `[tool, input]`. An input may be a function of the client's working directory. */
  promptFor(steps) {
    return `Work in a worktree if asked. (script ${this.#scripts.push(steps) - 1})`;
  }

  get allFinished() {
    return this.#finished.size === this.#scripts.length;
  }

  close() {
    this.#server.unref();
  }

  #nextBlock({ system, messages, tools }) {
    const blocks = messages.flatMap(({ content }) => content);
    for (const block of blocks.filter(({ type }) => type === "tool_result")) {
      this.results.set(block.tool_use_id, {
        text: textOf(block),
        isError: block.is_error ?? false,
      });
    }
    const everything = textOf([system, messages]);
    this.heard += everything;
    this.requests.push(everything);
    const script = textOf(messages.filter(({ role }) => role === "user")).match(
      /(?<=\(script )\d+/g,
    )?.at(-1);
    if (script === undefined || !tools?.length) return { type: "text", text: "ok" };

    const index = this.#scripts[script].findIndex((_, step) =>
      !this.results.has(`toolu_${script}_${step}`)
    );
    if (index < 0) {
      this.#finished.add(script);
      return { type: "text", text: "All steps are done." };
    }
    const [name, input] = this.#scripts[script][index];
    const cwd = everything.match(/(?<=orking directory: )\/\S+/g)?.at(-1);
    return {
      type: "tool_use",
      id: `toolu_${script}_${index}`,
      name,
      input: typeof input === "function" ? input(cwd) : input,
    };
  }

  async #respond(request) {
    if (new URL(request.url).pathname !== "/v1/messages") return Response.json({}, { status: 404 });
    const body = await request.json();
    const block = this.#nextBlock(body);
    const isCall = block.type === "tool_use";
    const usage = { input_tokens: 1, output_tokens: 1 };
    const stop_reason = isCall ? "tool_use" : "end_turn";
    const message = {
      id: `msg_${crypto.randomUUID()}`,
      type: "message",
      role: "assistant",
      model: body.model,
      usage,
    };
    if (!body.stream) return Response.json({ ...message, content: [block], stop_reason });

    const events = {
      message_start: { message: { ...message, content: [], stop_reason: null } },
      content_block_start: {
        index: 0,
        content_block: { ...block, ...isCall ? { input: {} } : { text: "" } },
      },
      content_block_delta: {
        index: 0,
        delta: isCall
          ? { type: "input_json_delta", partial_json: JSON.stringify(block.input) }
          : { type: "text_delta", text: block.text },
      },
      content_block_stop: { index: 0 },
      message_delta: { delta: { stop_reason }, usage },
      message_stop: {},
    };
    const stream = Object.entries(events).map(([type, data]) =>
      `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`
    );
    return new Response(stream.join(""), { headers: { "content-type": "text/event-stream" } });
  }
}
