// One route of the reference: what it takes, what it gives, and a call to copy.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { exampleOf, fieldList, fieldsOf, isFile, prose } from "./schemas.js";

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const part = (title, ...content) => content.some(Boolean) && h("div", h("h3", title), content);

const sample = (text) => h("pre", { tabindex: 0 }, text);

export function operation(route) {
  const { method, path, summary, description = "", parameters = [], requestBody, responses } = route;
  const [body] = Object.values(requestBody?.content ?? {});
  const replies = Object.entries(responses).filter(([status]) => status.startsWith("2"));
  const schemaOf = ([, reply]) => reply.content?.["application/json"]?.schema;
  const example = exampleOf(replies.map(schemaOf).find(Boolean));
  const reply = (entry) => {
    const [status, { content }] = entry;
    const types = h("p.hint", content ? Object.keys(content).join(", ") : "No body.");
    return part(
      `Reply ${status}`,
      types,
      fieldList(fieldsOf(schemaOf(entry) ?? {}), { markRequired: false }),
    );
  };
  return h(
    "details.operation",
    { id: route.operationId },
    h(
      "summary",
      h("span.method", { "data-method": method }, method),
      h("span.mono.path", path),
      h("span.hint", words(summary.toLowerCase())),
    ),
    h(
      "div.explained",
      h(
        "div.stack",
        description.split("\n\n").map((paragraph) => paragraph && h("p", prose(paragraph))),
        part("Parameters", fieldList(parameters)),
        part("Body", body && fieldList(fieldsOf(body.schema))),
        replies.map(reply),
      ),
      h(
        "div.stack",
        part("Call", sample(curl(route, body?.schema))),
        part("Example reply", example && sample(JSON.stringify(example, null, 2))),
      ),
    ),
  );
}

function curl({ method, path, security, parameters = [] }, body) {
  const needed = parameters.filter((parameter) => parameter.in === "query" && parameter.required);
  const query = needed.map(({ name }) => `${name}=${name.toUpperCase()}`).join("&");
  const route = path.slice(1).replace(/{(\w+)}/g, (_, name) => name.toUpperCase());
  const url = new URL(query ? `${route}?${query}` : route, location.href);
  const files = body ? fieldsOf(body).filter(({ schema }) => isFile(schema)) : [];
  const json = body && !files.length && JSON.stringify(exampleOf(body) ?? {});
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}${quoted(url.href)}`,
    security && '-H "Authorization: Bearer $KEY"',
    ...files.map(({ name }) => `-F ${name}=@FILE`),
    json && "-H 'Content-Type: application/json'",
    json && `-d ${quoted(json)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
