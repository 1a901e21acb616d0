// JSON Schema, as much of it as the service's description uses.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/** Put each `$ref`'s target in its place, so that nothing later has to look one up. */
export function inline(node, root = node, open = []) {
  if (Array.isArray(node)) return node.map((item) => inline(item, root, open));
  if (node?.constructor !== Object) return node;
  const { $ref: ref, ...rest } = node;
  const own = Object.fromEntries(
    Object.entries(rest).map(([key, value]) => [key, inline(value, root, open)]),
  );
  if (!ref || open.includes(ref)) return own;
  const target = ref
    .split("/")
    .slice(1)
    .reduce((parent, key) => parent[key], root);
  return { ...inline(target, root, [...open, ref]), ...own };
}

/** A description's text, with what it has in backticks as code. */
export const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

const present = (schema) => schema.anyOf?.find((option) => option.type !== "null") ?? schema;

export const isFile = (schema) => schema.format === "binary" || "contentMediaType" in schema;

function typeOf(schema) {
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties?.type) return `map of ${typeOf(schema.additionalProperties)}`;
  return isFile(schema) ? "file" : (schema.const ?? schema.format ?? schema.type ?? "any");
}

function limits(schema) {
  const { minimum, maximum, maxItems } = present(schema);
  const initial = JSON.stringify(schema.default ?? "");
  return [
    // The largest bounds are only those of a 64-bit integer.
    minimum !== undefined &&
      (Number.isSafeInteger(maximum) ? `${number(minimum)} to ${number(maximum)}` : `from ${minimum}`),
    maxItems && `at most ${number(maxItems)}`,
    !['""', "[]", "{}"].includes(initial) && `default ${initial}`,
  ].filter(Boolean);
}

/** Each field is `{ name, schema, required, description }`, the shape of an OpenAPI parameter. */
export function fieldList(fields, { markRequired = true } = {}) {
  const item = ({
    name,
    schema,
    required,
    description = schema.description ?? present(schema).description,
  }) =>
    h(
      "li",
      h(
        "p.row",
        h("strong.mono", name),
        h("span.hint", [typeOf(schema), ...limits(schema)].join(" · ")),
        markRequired && required && h("span.required", "required"),
      ),
      description && h("p.meaning", prose(description)),
      fieldList(fieldsOf(schema), { markRequired }),
    );
  return fields.length > 0 && h("ul.fields", fields.map(item));
}

export function fieldsOf(schema) {
  const { properties = {}, required = [], items } = present(schema);
  if (items) return fieldsOf(items);
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    schema,
    required: required.includes(name),
  }));
}

export const exampleOf = (schema) => schema && present(schema).examples?.[0];
