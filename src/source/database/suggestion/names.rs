//! What a column's name says of its purpose, in English, Portuguese and Spanish and in common ERPs.
//!
//! Only a whole name counts: `dt_alteracao_preco` moves with the price alone.

/// A name is any number of `before`, one of `stems`, and any number of `after`. Spaces part the words.
struct Phrase {
    before: &'static str,
    stems: &'static str,
    after: &'static str,
}

const MODIFICATION: [Phrase; 3] = [
    Phrase {
        before: "last date time row rec record sys system",
        stems: "updated update upd modified modification modify changed change edited",
        after: "at on when date dt time timestamp ts utc",
    },
    Phrase {
        before: "data dat dta dt hora hr dh fecha fec fch f da de ultima ult",
        stems: "alterado alteracao alter atualizado atualizacao atualiz modificado modificacao \
                actualizado actualizacion modificacion modif",
        after: "em en el data fecha",
    },
    // Alone, these stems are too short to mean one thing.
    Phrase {
        before: "data dat dta dt hora hr dh fecha fec fch da de",
        stems: "ultalt ultimaalt dataalt dtalt dhalt dthralt ultmod fechamod fecmod",
        after: "",
    },
];
/// Protheus, Odoo, Dolibarr, Dynamics GP, Sage X3 and Salesforce.
const MODIFICATION_IN_ERPS: [&str; 6] =
    ["s_t_a_m_p_", "write_date", "tms", "dex_row_ts", "upddattim_0", "systemmodstamp"];

const DELETION: Phrase = Phrase {
    before: "is b fl flg flag ind st soft row rec reg registro date data dt dh fecha fec da de",
    stems: "deleted delet deletion excluido excluida exclusao deletado eliminado eliminacion borrado",
    after: "flag at on date em en el",
};

pub fn names_a_modification(column: &str) -> bool {
    MODIFICATION.iter().any(|phrase| phrase.is(column))
        || MODIFICATION_IN_ERPS.iter().any(|name| name.eq_ignore_ascii_case(column))
}

pub fn names_a_deletion(column: &str) -> bool {
    DELETION.is(column)
}

impl Phrase {
    fn is(&self, column: &str) -> bool {
        let plain = |c: char| match c {
            'á' | 'ã' => 'a',
            'ç' => 'c',
            'í' => 'i',
            'ó' => 'o',
            'ú' => 'u',
            other => other,
        };
        let name: String = column.to_lowercase().chars().filter(|c| c.is_alphanumeric()).map(plain).collect();
        let mut around = self.stems.split(' ').filter_map(|stem| name.split_once(stem));
        around.any(|(before, after)| is_made_of(before, self.before) && is_made_of(after, self.after))
    }
}

fn is_made_of(text: &str, words: &str) -> bool {
    // Whether the words make up the text up to each place.
    let mut reached = vec![true];
    for end in 1..=text.len() {
        let ends_here = |word: &str| text.as_bytes()[..end].ends_with(word.as_bytes()) && reached[end - word.len()];
        reached.push(words.split_whitespace().any(ends_here));
    }
    reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_marks_a_change() {
        for name in "updated_at LastModified last_update_date DateLastModified sys_updated_on modified_at_utc \
                     atualizado_em data_alteracao DT_ULT_ALT ult_alt Data_Última_Alteração DHALTER S_T_A_M_P_ \
                     fecha_de_modificación actualizado_en fec_ult_mod write_date date_upd $systemModifiedAt"
            .split(' ')
        {
            assert!(names_a_modification(name), "{name}");
        }
        for name in "created_at updated_by price_updated_at dt_alteracao_preco fecha_alta data_alta alt mod stamp \
                     next_update exchange_date data_cadastro usuario_alteracao"
            .split(' ')
        {
            assert!(!names_a_modification(name), "{name}");
        }
    }

    #[test]
    fn only_a_whole_name_marks_a_deletion() {
        for name in "D_E_L_E_T_ IsDeleted deleted_at fl_excluido Excluído data_exclusao fecha_eliminacion".split(' ') {
            assert!(names_a_deletion(name), "{name}");
        }
        for name in "rows_deleted deleted_by not_deleted can_delete photo_deleted r_e_c_d_e_l_ cancelled".split(' ') {
            assert!(!names_a_deletion(name), "{name}");
        }
    }
}
