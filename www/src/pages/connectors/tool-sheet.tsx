import { diffLines, diffWordsWithSpace } from "diff";
import { Check, Pin, PinOff } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import type { CatalogEntry, Connector, Policy } from "toolrank";
import { apply, useDraft } from "../../draft/draft.js";
import { clearMarks, useMarks } from "../../installation.js";
import { connectorLabel, isRefTo, pinsOf, refOf, toolKey } from "../../model.js";
import { Button, Switch } from "../../ui/controls.js";
import { Dialog } from "../../ui/dialog.js";
import { count, pretty } from "../../ui/format.js";
import { Badge, Setting, Time } from "../../ui/surfaces.js";
import { Code, Excerpt, Name, visibleName, visibleProse } from "../../ui/text.js";
import { asText, claimsOf, type Definition, FIELD_LABELS, parametersOf } from "./definition.js";
import { Mark, Override, PermissionControl, permissionOf, resetPermission } from "./permission.js";

const PARAMETERS_SHOWN = 30;
const COMPARE_MS = 200;

export function ToolSheet(props: {
  tool: CatalogEntry;
  connector: Connector | undefined;
  onClose: () => void;
}) {
  const { connector } = props;
  // What is accepted must be what was read, even if the catalog refreshes meanwhile.
  const [tool] = useState(props.tool);
  const policy = useDraft((draft) => draft.policy);
  const mark = useMarks()(tool);
  useEffect(() => clearMarks([tool], "new"), [tool]);

  const pins = pinsOf(policy).get(toolKey(tool)) ?? [];
  const pinnedVariant = tool.variants.find((variant) =>
    pins.some((pin) => pin.fingerprint === variant.fingerprint),
  );
  const accepted = isAccepted(policy, tool);
  const earlier = (accepted ? undefined : pinnedVariant) ?? tool.previous;
  const [claims, parameters] = [claimsOf(tool), parametersOf(tool)];

  return (
    <Dialog
      sheet
      title={
        <>
          <code>
            <bdi>{visibleName(tool.name)}</bdi>
          </code>{" "}
          <Mark mark={mark} />
        </>
      }
      description={
        <>
          <Name>{connectorLabel(policy, tool.connector)}</Name> · first seen <Time at={tool.firstSeenAt} />
        </>
      }
      onClose={props.onClose}
    >
      {earlier && (
        <section className="stack tight">
          <div className="row">
            <h3 className="grow">What changed</h3>
            {mark === "changed" && (pins.length === 0 || accepted) && (
              <Button compact icon={Check} onClick={() => clearMarks([tool], "changed")}>
                Mark as reviewed
              </Button>
            )}
          </div>
          <Differences before={earlier} after={tool} />
        </section>
      )}
      {connector && <Controls policy={policy} connector={connector} tool={tool} />}
      <section className="stack tight">
        <h3>Description</h3>
        <Code label="Description" prose>
          {asText(tool.description) ||
            (tool.omitted
              ? "The definition is too large to keep. Read it at the server."
              : "The server gives no description.")}
        </Code>
      </section>
      <section className="stack tight">
        <h3>What the server claims</h3>
        {claims.length > 0 && (
          <div className="row wrap">
            {claims.map((claim) => (
              <Badge key={claim}>{claim}</Badge>
            ))}
          </div>
        )}
        <p className="muted small">
          {claims.length > 0
            ? "These hints are the server's own words. Nothing checks them, and they never change a decision."
            : "The server gives no hints about this tool."}
        </p>
      </section>
      <section className="stack tight">
        <h3>Input</h3>
        {parameters.length === 0 && <p className="muted small">No named parameters.</p>}
        {parameters.length > 0 && (
          <ul className="card parameters">
            {parameters.slice(0, PARAMETERS_SHOWN).map(({ name, type, required, description }) => (
              <li key={name}>
                <div className="row">
                  <code>
                    <Name>{name}</Name>
                  </code>
                  <span className="muted small grow">
                    <Name>{type}</Name>
                  </span>
                  {required && <Badge>required</Badge>}
                </div>
                {description && <Excerpt>{description}</Excerpt>}
              </li>
            ))}
            {parameters.length > PARAMETERS_SHOWN && (
              <li className="muted">The rest are in the full schema.</li>
            )}
          </ul>
        )}
        {(["inputSchema", "outputSchema"] as const).map(
          (field) =>
            tool[field] !== undefined && (
              <details key={field}>
                <summary>{FIELD_LABELS[field]} as JSON</summary>
                <Code label={FIELD_LABELS[field]}>{pretty(tool[field])}</Code>
              </details>
            ),
        )}
      </section>
      {tool.variants.some((variant) => variant.fingerprint !== earlier?.fingerprint) && (
        <details>
          <summary>{count(tool.variants.length, "other definition")} seen for this tool</summary>
          <Code label="Other definitions">{pretty(tool.variants)}</Code>
        </details>
      )}
    </Dialog>
  );
}

function Controls({ policy, connector, tool }: { policy: Policy; connector: Connector; tool: CatalogEntry }) {
  const permission = permissionOf(policy, connector, tool);
  const pinned = pinsOf(policy).has(toolKey(tool));
  const differs = pinned && !isAccepted(policy, tool);
  const tools = [refOf(tool)];
  const { fingerprint } = tool;
  const pin = () => {
    if (fingerprint && apply({ op: "pin", pins: [{ ...refOf(tool), fingerprint }] }))
      clearMarks([tool], "changed");
  };

  return (
    <section className="card" aria-label="Access">
      <Setting
        title="Permission"
        hint={
          <>
            {permission.own ? (
              <>
                {permission.own.note && <Excerpt>{`“${permission.own.note}”`}</Excerpt>}
                <button type="button" className="link" onClick={() => resetPermission([tool])}>
                  Reset to unreviewed
                </button>
              </>
            ) : (
              "Not reviewed, so it follows the connector."
            )}
          </>
        }
      >
        <PermissionControl tool={tool} permission={permission} />
        <Override policy={policy} permission={permission} />
      </Setting>
      <Setting
        title="Pin this definition"
        hint={
          differs
            ? "The server has changed it since it was pinned."
            : fingerprint
              ? "Blocks the tool if the server changes its description or schema."
              : "The server sent no definition to pin."
        }
      >
        <div className="row">
          {pinned && (
            <Button compact icon={PinOff} onClick={() => apply({ op: "unpin", tools })}>
              Unpin
            </Button>
          )}
          {(!pinned || differs) && (
            <Button
              compact
              kind={differs ? "primary" : undefined}
              icon={Pin}
              disabled={!fingerprint}
              onClick={pin}
            >
              {differs ? "Accept the change" : "Pin"}
            </Button>
          )}
        </div>
      </Setting>
      <Setting
        title="Open to everyone"
        hint="Puts it in the baseline: no role is needed. Its permission still applies."
      >
        <Switch
          label="Open to everyone"
          value={policy.document.baseline?.some(isRefTo(tool)) ?? false}
          onChange={(open) => apply({ op: open ? "add_baseline" : "remove_baseline", tools })}
        />
      </Setting>
    </section>
  );
}

function isAccepted(policy: Policy, tool: CatalogEntry): boolean {
  return (
    pinsOf(policy)
      .get(toolKey(tool))
      ?.some((pin) => pin.fingerprint === tool.fingerprint) ?? false
  );
}

function marked(parts: readonly { value: string; added: boolean; removed: boolean }[]) {
  return parts.map(({ value, added, removed }, index) =>
    added ? <ins key={index}>{value}</ins> : removed ? <del key={index}>{value}</del> : value,
  );
}

function Differences({ before, after }: { before: Definition; after: Definition }) {
  const fields = useMemo(
    () =>
      (Object.keys(FIELD_LABELS) as (keyof Definition)[]).flatMap((field) => {
        const [old, current] = [visibleProse(asText(before[field])), visibleProse(asText(after[field]))];
        if (old === current) return [];
        const prose = field === "description" || field === "title";
        const limit = { timeout: COMPARE_MS };
        const parts = (prose ? diffWordsWithSpace(old, current, limit) : diffLines(old, current, limit)) ?? [
          { value: old, removed: true, added: false },
          { value: current, removed: false, added: true },
        ];
        return [{ label: FIELD_LABELS[field], prose, parts }];
      }),
    [after, before],
  );
  return fields.map(({ label, prose, parts }) => (
    <div key={label}>
      <p className="muted small">{label}</p>
      <section
        className={`code mono ${prose ? "text" : ""}`}
        tabIndex={0}
        aria-label={`Changes to: ${label}`}
      >
        {prose ? (
          <dl className="versions">
            <dt>Before</dt>
            <dd>{marked(parts.filter((part) => !part.added))}</dd>
            <dt>Now</dt>
            <dd>{marked(parts.filter((part) => !part.removed))}</dd>
          </dl>
        ) : (
          marked(parts)
        )}
      </section>
    </div>
  ));
}
