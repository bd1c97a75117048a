import { X } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import { IconButton } from "./controls.js";
import { TONE_ICONS } from "./surfaces.js";
import { visibleProse } from "./text.js";

const SHOWN_MS = 5000;

const useToast = create<{ toast?: { message: string; tone: "allow" | "block" } | undefined }>(() => ({}));
const dismiss = () => useToast.setState({ toast: undefined });

export function announce(message: string): void {
  useToast.setState({ toast: { message, tone: "allow" } });
}

/** Stays until it is dismissed or replaced. */
export function complain(message: string): void {
  useToast.setState({ toast: { message, tone: "block" } });
}

export function Toasts() {
  const toast = useToast((state) => state.toast);
  useEffect(() => {
    if (toast?.tone !== "allow") return undefined;
    const timer = setTimeout(dismiss, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const Icon = TONE_ICONS[toast?.tone ?? "allow"];
  return (
    <output className="toasts" aria-live="polite">
      {toast && (
        <span className="toast" data-tone={toast.tone}>
          <Icon aria-hidden />
          <span className="grow">{visibleProse(toast.message.slice(0, 400))}</span>
          <IconButton label="Dismiss" icon={X} onClick={dismiss} />
        </span>
      )}
    </output>
  );
}
