;;; The main job as a person does it. Prints what was on screen, as JSON.  -*- lexical-binding: t; -*-

(setq native-comp-jit-compilation nil native-comp-enable-subr-trampolines nil create-lockfiles nil)
(setq backtrace-on-error-noninteractive nil)
(set-language-environment "UTF-8")
(require 'ctx-ls)
(require 'flymake)
(require 'json)

(defvar seen nil)

(defun await (what condition)
  (let ((deadline (+ (float-time) 60)) value)
    (while (not (setq value (funcall condition)))
      (when (> (float-time) deadline) (error "Timed out waiting for %s, with %S" what (mapcar #'flymake-diagnostic-text (flymake-diagnostics))))
      (accept-process-output nil 0.05))
    value))

(defun go-to (text)
  (goto-char (point-min))
  (search-forward text)
  (goto-char (match-beginning 0)))

(defun shown-p (text)
  (seq-some (lambda (each) (string-search text (flymake-diagnostic-text each))) (flymake-diagnostics)))

(defun drive (flush word hover fix)
  "FLUSH sends the edits, as an idle moment would; HOVER is tried on WORD; FIX mends the line."
  (goto-char (point-max))
  (insert "print(\"😀\")")
  (funcall flush)
  (flymake-start)
  (push (cons 'diagnostics
              (await "one diagnostic of each server"
                     (lambda ()
                       (let ((texts (mapcar #'flymake-diagnostic-text (flymake-diagnostics))))
                         (and (= (length texts) 2)
                              (shown-p "Use the logger")
                              (vconcat texts))))))
        seen)
  (go-to "print")
  (funcall fix)
  (await "the fix" (lambda () (string-search "log(" (buffer-string))))
  (goto-char (point-max))
  (push (cons 'fixed (thing-at-point 'line t)) seen)
  (funcall flush)
  (go-to word)
  (push (cons 'hover (funcall hover)) seen))

(defun finish (hover)
  (ctx-ls-record-why "Marketing set the limit")
  (await "the reason" (lambda () (string-search "Marketing" (funcall hover))))
  (princ (json-encode seen)))

(defun our-fix (actions title)
  (seq-find (lambda (action) (string-search "(NO-PRINT)" (funcall title action))) actions))

(defun drive-eglot ()
  (require 'eglot)
  (setq eglot-sync-connect 60)
  (add-to-list 'eglot-server-programs `(python-mode . ,(ctx-ls-beside '("ruff" "server"))))
  (find-file "ship.py")
  ;; `eglot-ensure' waits for a command loop, which batch mode lacks.
  (apply #'eglot (eglot--guess-contact))
  (let ((code (current-buffer))
        (hover (lambda ()
                 (let (text)
                   (set-window-buffer nil (current-buffer))
                   (eglot-hover-eldoc-function (lambda (answer &rest _) (setq text answer)))
                   (await "the hover" (lambda () text))))))
    (drive #'eglot--signal-textDocument/didChange
           "501"
           hover
           (lambda ()
             (eglot-execute (eglot-current-server)
                            (our-fix (eglot-code-actions (point) (point)) (lambda (each) (plist-get each :title))))))
    (ctx-ls-why)
    (with-current-buffer (await "the page" (lambda () (car (match-buffers "\\`why-"))))
      (push (cons 'page (buffer-substring-no-properties 1 (line-end-position))) seen)
      (go-to "ADR-001")
      (call-interactively (key-binding (kbd "RET"))))
    (await "the decision" (lambda () (get-buffer "ADR-001.md")))
    (set-buffer code)
    (finish hover)))

(defun drive-lsp-mode ()
  (setq lsp-auto-guess-root t lsp-client-packages nil lsp-enable-snippet nil lsp-diagnostics-provider :flymake
        lsp-response-timeout 60 ctx-ls-settings '(:hide_sources ["ruff"]))
  (dolist (part '(lsp-mode lsp-diagnostics lsp-completion lsp-headerline lsp-modeline lsp-lens))
    (require part))
  (lsp-register-client
   (make-lsp-client :server-id 'pyright :major-modes '(python-mode)
                    :new-connection (lsp-stdio-connection '("pyright-langserver" "--stdio"))))
  (find-file "ship.py")
  (lsp)
  (await "the servers" (lambda () (= 2 (seq-count (lambda (each) (eq (lsp--workspace-status each) 'initialized)) (lsp-workspaces)))))
  (let ((hover (lambda (&optional is-for-echo-area)
                 (lsp--render-on-hover-content
                  (lsp:hover-contents (lsp-request "textDocument/hover" (lsp--text-document-position-params)))
                  (not is-for-echo-area)))))
    (drive #'lsp--flush-delayed-changes
           "cents >="
           hover
           (lambda () (lsp-execute-code-action (our-fix (lsp-code-actions-at-point) #'lsp:code-action-title))))
    (push (cons 'echo (funcall hover t)) seen)
    (save-excursion
      (goto-char (point-min))
      (forward-line)
      (insert "print(cents)"))
    (lsp--flush-delayed-changes)
    (await "both servers' news, whichever spoke last"
           (lambda () (and (shown-p "Use the logger") (shown-p "\"cents\" is not defined"))))
    (finish hover)))

(defun await-message (text)
  (await text (lambda () (with-current-buffer "*Messages*" (string-search text (buffer-string))))))

(defun drive-first-run ()
  "Agree to the import, and then ask the history a question."
  (require 'eglot)
  (setq eglot-sync-connect 60)
  (add-to-list 'eglot-server-programs '(python-mode "ctx-ls"))
  (set-window-buffer nil (find-file "ship.py"))
  (apply #'eglot (eglot--guess-contact))
  (await-message "1 conversation found")
  (ctx-ls-init)
  (with-current-buffer (await "the form" (lambda () (car (match-buffers "choice"))))
    (push (cons 'form (buffer-string)) seen)
    (goto-char (point-min))
    (insert "Private")
    (save-buffer))
  (await-message "Ready. ship.py")
  (set-buffer "ship.py")
  (ctx-ls-ask "When do we ship for free?")
  (with-current-buffer (await "the answers" (lambda () (car (match-buffers "\\`why-"))))
    (push (cons 'page (buffer-string)) seen))
  (princ (json-encode seen)))
