// Offer constraints: which agents a role wants to be offered.
import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import { RE2JS } from 're2js';
import { sent, type Attribute } from '../wire/messages.js';

const { HOSTNAME, REGION, ZONE } = v1.scheduler.AttributeConstraint.Selector.PseudoattributeType;
const MAX_PROGRAM_SIZE = 100;

export interface AgentTraits {
  readonly hostname: string;
  readonly region: string | undefined;
  readonly zone: string | undefined;
  readonly attributes: readonly Attribute[];
}

export type AgentTest = (agent: AgentTraits) => boolean;

/** Text, `null` for an attribute of another type, or nothing. */
type Selected = string | null | undefined;
type Constraint = v1.scheduler.AttributeConstraint.$Properties;

/** A test for each constrained role, or what is wrong. */
export function compileConstraints(
  constraints: v1.scheduler.OfferConstraints.$Properties | null | undefined,
  roles: readonly string[],
): Map<string, AgentTest> | string {
  const tests = new Map<string, AgentTest>();
  try {
    for (const [role, { groups }] of Object.entries(constraints?.role_constraints ?? {})) {
      if (!roles.includes(role)) throw new Error(`'${role}' is not one of the framework's roles`);
      if (!groups?.length) throw new Error(`'groups' is empty for the role '${role}'`);
      const compiled = groups.map(({ attribute_constraints }) => {
        if (!attribute_constraints?.length) throw new Error(`A group is empty for the role '${role}'`);
        return attribute_constraints.map(compile);
      });
      tests.set(role, (agent) => compiled.some((group) => group.every((test) => test(agent))));
    }
  } catch (error) {
    return `Offer constraints are not valid: ${messageOf(error)}`;
  }
  return tests;
}

function compile({ selector, predicate }: Constraint): AgentTest {
  const select = compileSelector(selector);
  const holds = compilePredicate(predicate);
  return (agent) => holds(select(agent));
}

function compileSelector(selector: Constraint['selector']): (agent: AgentTraits) => Selected {
  const name = sent(selector, 'attribute_name');
  if (name !== undefined) {
    return ({ attributes }) => {
      const attribute = attributes.find((each) => each.name === name);
      return attribute && (attribute.text?.value ?? null);
    };
  }
  if (selector.pseudoattribute_type === HOSTNAME) return ({ hostname }) => hostname;
  if (selector.pseudoattribute_type === REGION) return ({ region }) => region;
  if (selector.pseudoattribute_type === ZONE) return ({ zone }) => zone;
  throw new Error('A selector names neither an attribute nor a known pseudoattribute');
}

function compilePredicate(predicate: Constraint['predicate']): (selected: Selected) => boolean {
  if (predicate.exists) return (selected) => selected !== undefined;
  if (predicate.not_exists) return (selected) => selected === undefined;
  const wanted = (predicate.text_equals ?? predicate.text_not_equals)?.value;
  const regex = (predicate.text_matches ?? predicate.text_not_matches)?.regex;
  if (wanted === undefined && regex === undefined) throw new Error('Unknown predicate type');
  const pattern = regex === undefined ? undefined : RE2JS.compile(regex);
  if (pattern && pattern.programSize() > MAX_PROGRAM_SIZE) throw new Error(`Regex '${regex ?? ''}' is too complex`);
  const isNegated = Boolean(predicate.text_not_equals ?? predicate.text_not_matches);
  return (selected) => {
    if (selected === null) return true;
    const matches = selected !== undefined && (pattern ? pattern.matches(selected) : selected === wanted);
    return matches !== isNegated;
  };
}
