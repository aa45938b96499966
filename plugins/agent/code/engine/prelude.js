// Gives a script `tools` and `console`, and returns the functions that the engine drives them with.
(toolNames, print) => {
  const MAX_ARGUMENTS_LENGTH = 16 << 20;
  const { parse, stringify, rawJSON } = JSON;
  const open = new Map();
  let lastMade = 0;
  let lastTaken = 0;

  class ToolError extends Error {
    name = "ToolError";
  }

  // Integers that a number would round are bigints in a script, and plain integers in JSON.
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() {
      return rawJSON(String(this));
    },
    configurable: true,
    writable: true,
  });
  const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  const reviveBigInt = (_, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;

  function refuseInexact(key, value) {
    if (typeof value !== "number") return value;
    if (!Number.isFinite(value)) throw new TypeError(`the argument "${key}" is ${value}, which JSON cannot hold`);
    if (isRounded(value) && Math.abs(value) < 1e21) {
      throw new TypeError(`the argument "${key}" is too large to be exact as a number; use a bigint, such as 123n`);
    }
    return value;
  }

  const bind =
    (tool) =>
    (args = {}) => {
      const json = stringify(args, refuseInexact) ?? "null";
      if (json.length > MAX_ARGUMENTS_LENGTH) throw new RangeError("the arguments are over 16 MiB long");
      // Made now, while the stack still holds the line of the call.
      const error = new ToolError();
      return new Promise((resolve, reject) => open.set(++lastMade, { tool, json, error, resolve, reject }));
    };

  function close(id) {
    const call = open.get(id);
    open.delete(id);
    return call;
  }

  function showCollections(_, value) {
    if (value instanceof Error) return headline(value);
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (value instanceof Promise) return "[a promise that was not awaited]";
    return value instanceof Map || value instanceof Set ? [...value] : value;
  }

  function headline(error) {
    return error instanceof ToolError ? `tools.${error.tool} failed: ${error.code}: ${error.message}` : String(error);
  }

  function show(value) {
    if (value instanceof Error) return headline(value).toWellFormed();
    if (typeof value !== "object") return String(value).toWellFormed();
    return stringify(value, showCollections) ?? "undefined";
  }

  function showSafely(value) {
    try {
      return show(value);
    } catch (error) {
      return `[cannot be shown: ${error?.message}]`;
    }
  }

  let printing = true;
  const log = (...values) => void (printing &&= print(values.map(showSafely).join(" ")));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  // Any other name goes to the daemon too, which knows of tools that have just come, and suggests the nearest.
  const isProbe = (name) => typeof name !== "string" || name === "then" || name === "toJSON";
  const known = Object.setPrototypeOf(Object.fromEntries(toolNames.map((name) => [name, bind(name)])), null);
  globalThis.tools = new Proxy(known, { get: (_, name) => known[name] ?? (isProbe(name) ? undefined : bind(name)) });

  return {
    take() {
      if (lastTaken === lastMade) return undefined;
      const { tool, json } = open.get(++lastTaken);
      return { id: lastTaken, tool: tool.toWellFormed(), json };
    },
    resolve(id, json, mayHoldBigInts) {
      close(id).resolve(mayHoldBigInts ? parse(json, reviveBigInt) : parse(json));
    },
    reject(id, code, message) {
      const { tool, error, reject } = close(id);
      reject(Object.assign(error, { tool, code: code ?? "TOOL_FAILED", message }));
    },
    unanswered: () => open.size,
    showReturned: (value) => (value === undefined ? "" : show(value)),
    showThrown: (thrown) => [showSafely(thrown), typeof thrown?.stack === "string" ? thrown.stack.toWellFormed() : ""],
  };
};
