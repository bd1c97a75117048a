import { useDeferredValue, useMemo } from "react";
import { type Finding, lint } from "toolrank";
import { useDraft } from "../../draft/draft.js";
import { useInstallation } from "../../installation.js";
import { Remark } from "../../ui/surfaces.js";
import { visibleProse } from "../../ui/text.js";

export const SEVERITY_TONES = { error: "block", warning: "approval", note: "neutral" } as const;

const NONE: readonly Finding[] = [];

/** The draft's lint findings. They follow an edit by a frame, so that the edit shows at once. */
export function useFindings(): readonly Finding[] {
  const current = useDraft((draft) => draft.policy);
  const policy = useDeferredValue(current);
  const tools = useInstallation((state) => state.tools);
  const findings = useMemo(() => lint(policy, tools.length > 0 ? { catalog: tools } : {}), [policy, tools]);
  return policy.document.rules?.length === current.document.rules?.length ? findings : NONE;
}

/** The errors and warnings about each entry of one list, by its index. */
export function findingsIn(list: string, findings: readonly Finding[]): Map<number, Finding[]> {
  const inList = findings.filter(({ path, severity }) => severity !== "note" && path.startsWith(`/${list}/`));
  return Map.groupBy(inList, ({ path }) => Number(path.split("/")[2]));
}

export function findingText({ message, fix }: Finding): string {
  return visibleProse(`${message} ${fix}`);
}

export function FindingRemarks({ findings }: { findings: readonly Finding[] | undefined }) {
  return findings?.map((finding, index) => (
    <Remark key={index} tone={SEVERITY_TONES[finding.severity]}>
      {findingText(finding)}
    </Remark>
  ));
}
