// A button that changes something, after asking.
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { Confirmation, type Question } from './confirmation.js';
import { RightsContext, useRights, type Rights } from './rights.js';

interface Asked {
  readonly question: Question;
  /** Those of the place where the button is. */
  readonly rights: Rights;
}

const AskContext = createContext<((asked: Asked) => void) | undefined>(undefined);

/** Holds the open dialog, which must outlive its button: a row can leave its list while the user reads or waits. */
export function Actions({ rights, children }: { rights: Rights; children: ComponentChildren }): VNode {
  // As it was when the user asked: what is confirmed must not change while they read it.
  const [asked, setAsked] = useState<Asked>();
  return (
    <RightsContext.Provider value={rights}>
      <AskContext.Provider value={setAsked}>{children}</AskContext.Provider>
      {asked && (
        <RightsContext.Provider value={asked.rights}>
          <Confirmation {...asked.question} onClose={() => setAsked(undefined)} />
        </RightsContext.Provider>
      )}
    </RightsContext.Provider>
  );
}

interface ActionProps extends Question {
  /** Tells a screen reader which of several like buttons this is. */
  readonly name?: string;
  readonly isPrimary?: boolean;
  /** Why it cannot be done at present. */
  readonly obstacle?: string | undefined;
}

export function Action({ name, isPrimary, obstacle, ...question }: ActionProps): VNode | null {
  const ask = useContext(AskContext);
  const rights = useRights();
  const refusal = rights.refusal ?? obstacle;
  // A team would find most of the cluster's buttons dead, so it is shown only those that it may press.
  if (rights.access === 'team' && rights.refusal !== undefined) return null;
  return (
    <button
      type="button"
      class={[isPrimary && 'primary', question.isDangerous && 'danger'].filter(Boolean).join(' ')}
      disabled={refusal !== undefined}
      title={refusal}
      aria-label={name}
      aria-haspopup="dialog"
      onClick={() => ask?.({ question, rights })}
    >
      {question.label}
    </button>
  );
}
