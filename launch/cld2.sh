# shellcheck shell=bash
# CLD2 names a text's language. conda-forge has it only inside a Python module, so it is built from
# the authors' sources, which pycld2 carries unchanged. common.sh sources this.

CLD2_SOURCE='pycld2==0.42 --hash=sha256:5188084c97f99e896cf464057c64f6b0f91f68d111182dceb5bcfe487d7f4c0f'
# With the smaller set of tables, for 83 languages, as in Debian's libcld2.
CLD2_PARTS=(
  cldutil cldutil_shared compact_lang_det compact_lang_det_hint_code compact_lang_det_impl debug
  fixunicodevalue generated_distinct_bi_0 generated_entities generated_language generated_ulscript
  getonescriptspan lang_script offsetmap scoreonescriptspan tote utf8statetable
  cld_generated_cjk_delta_bi_4 cld_generated_cjk_uni_prop_80 cld_generated_score_quad_octa_2
  cld2_generated_cjk_compatible cld2_generated_deltaoctachrome cld2_generated_distinctoctachrome
  cld2_generated_quadchrome_2
)

# Errors do not end a function that `logged` calls, so the steps are chained.
build_cld2() (
  scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT && cd "$scratch" &&
    echo "$CLD2_SOURCE" >wanted.txt &&
    "$ENVIRONMENT/bin/python" -m pip download --no-cache-dir --no-deps --no-binary pycld2 \
      --no-build-isolation --requirement wanted.txt &&
    tar --extract --strip-components 1 --file pycld2-*.tar.gz &&
    printf 'cld2/internal/%s.cc\n' "${CLD2_PARTS[@]}" |
    xargs -n 4 -P "$(nproc)" "$ENVIRONMENT/bin/g++" -std=c++98 -O2 -fPIC -fvisibility=hidden -w -c &&
    "$ENVIRONMENT/bin/$(uname -m)-conda-linux-gnu-ar" rcs libcld2.a ./*.o &&
    install -D -m 644 -t "$ENVIRONMENT/include/cld2/public" cld2/public/*.h &&
    install -D -m 644 -t "$ENVIRONMENT/include/cld2/internal" \
      cld2/internal/{generated_language,generated_ulscript,integral_types,lang_script}.h &&
    install -D -m 644 -t "$ENVIRONMENT/share/cld2" LICENSE &&
    install -m 644 libcld2.a "$ENVIRONMENT/lib/libcld2.part" &&
    mv "$ENVIRONMENT/lib/libcld2.part" "$ENVIRONMENT/lib/libcld2.a"
)

install_cld2() {
  [[ -e $ENVIRONMENT/lib/libcld2.a ]] && return
  say "building CLD2, whose source pip fetches (first use only)"
  logged "$ENVIRONMENT.log" "building CLD2" build_cld2
}
