// The JSON API's reference, drawn from its own OpenAPI description.

import { get } from "/open/api.js";
import { h } from "/open/dom.js";

export async function apiPage() {
  const { paths, components } = await get("/openapi.json");
  const calls = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, call]) => ({ path, method, ...call })),
  );

  /** A schema in the notation of TypeScript. */
  function shape(schema, indent = "") {
    const inner = (part) => shape(part, indent);
    if (schema.$ref) return inner(components.schemas[schema.$ref.split("/").at(-1)]);
    if (schema.anyOf) return schema.anyOf.map(inner).join(" | ");
    if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
    if (schema.prefixItems) return `[${schema.prefixItems.map(inner).join(", ")}]`;
    if (schema.items) return `Array<${inner(schema.items)}>`;
    if (!schema.properties) return schema.format ?? schema.type ?? "any";
    const lines = Object.entries(schema.properties).map(([name, part]) => {
      const optional = schema.required?.includes(name) ? "" : "?";
      return `${indent}  ${name}${optional}: ${shape(part, `${indent}  `)}\n`;
    });
    return `{\n${lines.join("")}${indent}}`;
  }

  function entry({ method, path, description, parameters = [], requestBody, responses }) {
    const [status, { content = {} }] = Object.entries(responses)[0];
    const body = (kinds) =>
      Object.entries(kinds).map(([kind, { schema }]) => `${kind} ${schema ? shape(schema) : ""}`);
    const part = (title, lines) =>
      lines.length > 0 && h("div", h("h2", title), h("pre", lines.join("\n")));
    return h(
      "details",
      h("summary", h("b", method.toUpperCase()), h("code", path), h("span.muted", description)),
      h(
        "div.parts",
        part(
          "Parameters",
          parameters.map((one) => `${one.name}${one.required ? "" : "?"}: ${shape(one.schema)}`),
        ),
        part("Body", body(requestBody?.content ?? {})),
        part("Answer", [status, ...body(content)]),
      ),
    );
  }

  const topics = Object.entries(Object.groupBy(calls, (call) => call.tags[0]));
  const advice = "Sign in for a cookie, and send the header X-Papscan with every call but GET.";
  return h(
    "div.page",
    h(
      "header",
      h("h1", "JSON API"),
      h("span.muted", advice),
      h("a.pushed", { href: "/api/openapi.json" }, "openapi.json"),
    ),
    h(
      "div.list.reference",
      topics.map(([topic, its]) => h("section", h("h2", topic), its.map(entry))),
    ),
  );
}
