// A listener's rules, as a flat list of `{ field, value, months }`: each keeps one thing out,
// except in its months.

import { get, path, put } from "./api.js";

export const ruleKey = ({ field, value, months }) => JSON.stringify([field, value, months]);

export async function readRules(user) {
  const { rules } = await get(path`users/${user}/rules`);
  return rules.flatMap(({ except_months: months = [], ...fields }) =>
    Object.entries(fields).flatMap(([field, values]) =>
      [values].flat().map((value) => ({ field, value, months })),
    ),
  );
}

export const addRule = (user, rule) => change(user, rule, [rule]);
export const removeRule = (user, rule) => change(user, rule, []);

/** It reads them afresh, so that a change from another tab or app is not lost. */
async function change(user, rule, replacement) {
  const others = (await readRules(user)).filter((other) => ruleKey(other) !== ruleKey(rule));
  // The service takes few rules, each of many names.
  const grouped = new Map();
  for (const { field, value, months } of [...others, ...replacement]) {
    const isList = typeof value === "string";
    const key = ruleKey({ field, months, value: isList || value });
    const values = isList ? [...(grouped.get(key)?.[field] ?? []), value] : value;
    grouped.set(key, { [field]: values, except_months: months });
  }
  await put(path`users/${user}/rules`, { rules: [...grouped.values()] });
}
