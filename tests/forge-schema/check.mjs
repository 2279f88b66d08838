// @ts-check
// Reads GraphQL exchanges on standard input, plays each against GitHub's schema, and prints what does not fit.
import { readFileSync } from "node:fs";
import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, graphqlSync } from "graphql";

/** @type {{query: string, variables: Record<string, unknown>, data: unknown}[]} */
const exchanges = JSON.parse(readFileSync(0, "utf8"));
const schema = buildClientSchema(published.json);
for (const { query, variables, data } of exchanges) {
  const { errors = [] } = graphqlSync({ schema, source: query, variableValues: variables, rootValue: data });
  for (const error of errors) console.log(error.message);
}
